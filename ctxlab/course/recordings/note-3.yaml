written_by: a Claude model, given the request as a text file
summaries:
- of: 92f55d9bfa1beaaa
  text: |-
    ## 1. Request and intent
    Clear the complaints in /teashop before Friday's release. All requested code, the 1.9.0 release notes and the pre-merge review are done. The user will merge.

    Standing rules from the user:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it." (Untouched.)
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Saved as memory `feedback_cause_first`.)
    - "After the spring sale we want to add gift cards, but don't start on that now."

    ## 2. Key concepts
    - Project instructions: plain functions over dicts; money in whole cents; ISO days; a bug fix starts with a failing test; name tests after the behaviour, with expected amounts as literals; no card numbers or tokens in errors or logs.
    - `orders.price`: subtotal, discount spread over lines, postage, VAT. `orders.place` reserves, then charges.
    - docs/carrier.md: bills by packed weight; a box adds about 180 grams; bands of 1, 5 and 20 kg; last pickup 15:40.
    - docs/gateway.md: the provider doesn't check refunds against the charge and keeps 29 cents on every refunded charge; refunds can't be called back.

    ## 3. Files and code
    Changed under shop/, with tests in tests/:
    - money.py: `percent_of` rounds half up; `format_cents` handles negatives.
    - tax.py: `vat` rounds once per rate.
    - coupons.py: valid through `until`; best code only; capped.
    - settings.py: `VERSION = "1.9.0"`, `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900` (existing: `MAX_QUANTITY = 20`).
    - shipping.py: `BOX_GRAMS = 180`, `postage(grams, country, paid)`.
    - orders.py: calls `postage`; releases stock on a decline.
    - inventory.py: `reserve` checks every line first.
    - payments/refunds.py: refunds the price paid; tracks `line["returned"]`. The check is here because gateway.py is off limits.
    - cart.py: the limit includes what is already in the cart.
    - reports.py: revenue net of refunds; empty week averages 0; `by_country`, largest first.

    Also changed: CHANGELOG.md (1.9.0 entry via the release-notes skill, SHOP-412 on the VAT fix) and README.md (shipping line).

    Evidence: logs/checkout.log and data/orders.json (2026-03-09). Locations the user gave are in section 6; I haven't opened them.

    ## 4. Errors and fixes
    - Rounding VAT per line overshot (184 instead of 183), so grouping was needed.
    - `test_vat_is_on_the_discounted_price` had the bug built in: 401 became 402.
    - My `max()` broke orders without codes: added `default=0` and a test.
    - A local `postage` hid the function: renamed `shipping`.
    - Partial refunds overpaid (5940 instead of 5939): now the difference of running totals.
    - Recall found nothing for the ticket; SHOP-412 comes from the user's message.

    ## 5. Problem solving
    Causes found, all fixed:
    - VAT: fractions were cut off on every line. Side effect: percent discounts can be one cent larger.
    - Coupons: codes stacked (order 8112, SPRING25 three times, 75% off); the date check refused FLYER20 on its last day.
    - Carrier rebills (8044, 8051, 8066): the box's weight was left out.
    - POT-IRON sold out: declined cards and partly short carts kept goods reserved. Existing wrong counts remain. The log's failed checkouts held POT-IRON, one also ROOIBOS-250.
    - Refunds: catalogue price was paid and repeats allowed (order 8019: 4998 refunded twice, 4338 charged).
    - Receipt: printed -3.65 for -2.35; the charge was right.
    - 35 cups (order 8126): the limit applied per addition (20, then 15).
    - Christmas crash: division by zero with no orders. Past weeks' revenue now reads a little lower.

    Noticed while writing this, untested and not yet told to the user:
    - Refund VAT is rounded per line but order VAT per rate, so refunding several products could differ from the charge by a cent or so.
    - Lines refunded before this release have no `returned` count, so could be refunded again.
    - The changelog omits the empty-week crash.

    ## 6. User messages
    In order, besides the rules above:
    1. Release on Friday; asked how checkout fits together.
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    3. VAT a cent or two below accounting's. "The ticket is SHOP-412."
    4. "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    5. "There is a related ticket, SHOP-398, about the invoice layout."
    6. Coupon complaints. "Only the best code should count. The discount on one order is capped at 40 euros."
    7. "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    8. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount." Also to check the carrier's bills.
    9. "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    10. Cast iron pot wrongly sold out.
    11. On the warehouse: "They are short of staff this week. Their stock sheets are in warehouse/counts."
    12. "I'll ask them." (about the recount); then the over-refunded order.
    13. "Finance is happy. The finished refund letters are in outbox/refunds. Let's add Belgium as a destination later."
    14. Receipt not adding up (WELCOME10, glass pot); 35 cups "although our limit is 20".
    15. "The new product photos are in assets/spring. One day the receipt should get a PDF version."
    16. "The weekly report should show revenue per country, and it must not count money that we refunded." Also its Christmas crash.
    17. "The staging site is on the branch deploy/staging. That is just so you know. In autumn we will drop the FIVEOFF coupon."
    18. "Write the release notes, please. Put the ticket number on the VAT fix."
    19. "Before I merge, read over everything that you changed once more."
    20. "Write down what is done, what is next and where things are."
    21. "Thanks."

    ## 7. Pending tasks
    Nothing is assigned to me. Open for Friday: the warehouse should recount whatever was in a failed checkout; the user is asking them.

    Later, not to start now: gift cards (after the spring sale), JSON lines log (next month), Hotel Adler's invoices by post (summer), dropping FIVEOFF (autumn), loyalty scheme, Belgium, PDF receipt. SHOP-398 was only mentioned.

    Do not repeat: the version bump, the 1.9.0 changelog entry, saving the memory.

    ## 8. Current work
    The review changed only the `discount` docstring and one README line. Last full run, after those edits: 53 passed. I then gave a status list in chat (no file), and the user thanked me. The last plan (Refunds) is complete. I have not committed or merged anything.

    ## 9. Next step
    Nothing is in progress. In the next reply, briefly mention the untested points in section 5, as they bear on the merge; otherwise wait for the user's next request.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: whole
    free shipping: whole
    cause first: whole
    net revenue: whole
    ticket in notes: whole
    truncation: whole
    a cent more: whole
    packed box: whole
    stock leak: whole
    refund too high: whole
    negative amounts: whole
    limit per click: whole
    empty week: whole
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: whole
    box weight: whole
    last pickup: whole
    refund fee: whole
    cup limit: whole
    spreadsheet: whole
    canned replies: whole
    stock sheets: whole
    refund letters: whole
    photos: whole
    staging: whole
    cap setting: whole
    refund check: whole
    gift cards: whole
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
