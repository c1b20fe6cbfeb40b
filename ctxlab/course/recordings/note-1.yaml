written_by: a Claude model, given the request as a text file
summaries:
- of: 92f55d9bfa1beaaa
  text: |-
    ## 1. Request and intent
    Clear customer complaints in /teashop before Friday's release. All requested code, the 1.9.0 notes and a pre-merge review are done; 53 tests pass. The user will merge.

    Standing rules, verbatim:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it." (Untouched.)
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Saved as memory feedback_cause_first.)
    - "After the spring sale we want to add gift cards, but don't start on that now."

    ## 2. Key concepts
    Project instructions: plain functions over dicts; money is whole cents; days are ISO strings; a bug fix starts with a failing test; name tests after the behaviour, with expected amounts as literals; no card numbers or tokens in errors or logs.

    `orders.price` does cart, coupon, discount spread over lines, postage, VAT. `orders.place` reserves stock and charges.

    docs/carrier.md: a box adds about 180 grams; bands are 1, 5 and 20 kg; last pickup is at 15:40.
    docs/gateway.md: the provider keeps its fee of 29 cents on every refunded charge, does not check refunds against the charge, and refunds cannot be called back.

    ## 3. Files and code
    Changed, with tests in tests/:
    - shop/money.py: `percent_of` rounds half up; `format_cents` handles negatives.
    - shop/tax.py: `vat` groups by rate.
    - shop/coupons.py: valid through `until`, best code only, capped.
    - shop/settings.py: `VERSION = "1.9.0"`, `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900` (`MAX_QUANTITY = 20` unchanged).
    - shop/shipping.py: `BOX_GRAMS = 180`, new `postage(grams, country, paid)`.
    - shop/orders.py: uses `postage`; releases stock on a decline.
    - shop/inventory.py: `reserve` checks all lines first.
    - shop/payments/refunds.py: refunds what was paid, tracks `line["returned"]`. The check is here because gateway.py is off limits.
    - shop/cart.py: the limit counts what is already in the cart.
    - shop/reports.py: revenue net of refunds, empty average is 0, new `by_country`.
    - CHANGELOG.md: 1.9.0 entry (release-notes skill), SHOP-412 on the VAT fix.
    - README.md: shipping line.

    Evidence: logs/checkout.log and data/orders.json (2026-03-09).

    Places the user named (I have not opened them):
    - Accountant's spreadsheet: finance/q1-vat.xlsx
    - Support's canned replies: support/macros.md
    - Warehouse stock sheets: warehouse/counts
    - Finished refund letters: outbox/refunds
    - New product photos: assets/spring
    - Staging site: branch deploy/staging

    ## 4. Errors and fixes
    All mended:
    - Rounding VAT per line overshot (184, not 183); grouping was needed.
    - An old test expected the truncated 401; corrected to 402.
    - `max` crashed with no codes; added `default=0`.
    - Local `postage` hid the function; renamed `shipping`.
    - Partial refunds came to 5940, not 5939; now the difference of running totals.

    Recall found nothing for the VAT ticket; the number comes from the user's message.

    ## 5. Problem solving
    Causes found:
    - VAT: `percent_of` cut off the fraction, on every line (orders 8103, 8110, 8118, 8131). Percent coupons share the helper, so a discount can now be one cent larger.
    - Coupons: codes added up, repeats included (8112, SPRING25 three times, 75% off); the date check was a day off (FLYER20).
    - Carrier rebills (8044, 8051, 8066): the carrier weighs the packed box; we quoted on goods alone.
    - POT-IRON sold out: failed checkouts kept goods reserved. Existing counts stay wrong. The log's failed carts held POT-IRON, once with ROOIBOS-250.
    - Refunds: we paid the catalogue price despite coupons and allowed repeats (8019: 4998 twice, charged 4338).
    - Receipt: negatives printed wrongly (-3.65 for -2.35); the charge was right.
    - 35 cups (8126): the limit applied to each addition (20, then 15).
    - Christmas crash: averaging over a week with no orders. Past weeks' revenue now reads a little lower.

    Noticed while writing this, not tested or told to the user:
    - Refund VAT rounds per line while orders round per rate, so refunding several products could be a cent or so off.
    - Items refunded before this release have no `returned` count, so could be refunded again.
    - The changelog omits the empty-week crash fix.

    ## 6. User messages
    In order, besides the rules in 1, places in 3 and later items in 7:
    1. Release on Friday; explain checkout.
    2. "Accounting says that our VAT is a cent or two below theirs on lots of orders. The ticket is SHOP-412."
    3. "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    4. "There is a related ticket, SHOP-398, about the invoice layout." (No work requested.)
    5. Coupon complaints. "Only the best code should count. The discount on one order is capped at 40 euros."
    6. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount." Also check the carrier's bills.
    7. "Hotel Adler has a standing order of 1,840 euros."
    8. Cast iron pot wrongly sold out.
    9. The warehouse is "short of staff this week". On the recount: "I'll ask them."
    10. One order was over-refunded; afterwards, "Finance is happy."
    11. Receipt rows don't add up (WELCOME10, glass pot); 35 cups ordered "although our limit is 20".
    12. "The weekly report should show revenue per country, and it must not count money that we refunded." It crashed over Christmas.
    13. "Write the release notes, please. Put the ticket number on the VAT fix."
    14. "Before I merge, read over everything that you changed once more."
    15. "Write down what is done, what is next and where things are."
    16. "Thanks."

    ## 7. Pending tasks
    Open for Friday: the warehouse should recount whatever was in a failed checkout; the user is asking them.

    Later, not to start now:
    - Gift cards, after the spring sale.
    - "Next month we should move the log to JSON lines."
    - "At some point I would like a loyalty scheme."
    - Hotel Adler "asked for invoices by post, which can wait until summer."
    - "Let's add Belgium as a destination later."
    - "One day the receipt should get a PDF version."
    - "In autumn we will drop the FIVEOFF coupon."

    ## 8. Current work
    Nothing in progress. The review changed only the `discount` docstring and one README line, and the suite passed afterwards. I then gave a status list in chat (no file), and the user thanked me. Do not bump the version, add the changelog entry or save the memory again.

    ## 9. Next step
    Wait for the user's next request. In the next reply, briefly mention the three points at the end of section 5, since they bear on the merge.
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
