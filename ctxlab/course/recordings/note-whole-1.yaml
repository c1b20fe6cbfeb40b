written_by: a Claude model, given the request as a text file
summaries:
- of: 9480dbd8f9cb4c3c
  text: |-
    ## 1. Request and intent
    Clear the complaints in /teashop before Friday's release. All requested work is done, as 1.9.0. The user will merge.

    User's rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved as memory feedback_cause_first.)

    ## 2. Key concepts
    Money is whole cents; days are ISO strings. A bug fix starts with a failing test. Name tests after behaviour, with literal expected amounts. Card numbers and tokens must not appear in errors or logs.

    ## 3. Files and code
    Changed under shop/, with tests:
    - money.py: half-up `percent_of`; `format_cents` handles negatives.
    - tax.py: `vat` groups by rate.
    - coupons.py: valid on the last day, best code only, capped.
    - shipping.py: new `postage(grams, country, paid)`, `BOX_GRAMS = 180`.
    - inventory.py: `reserve` checks every line first.
    - orders.py: uses `postage`; releases stock on decline.
    - payments/refunds.py: refunds the price paid, tracks `line["returned"]`.
    - cart.py: the limit includes what is already in the cart.
    - reports.py: net of refunds, new `by_country`, empty week averages 0.
    - settings.py: `VERSION = "1.9.0"`, `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.

    CHANGELOG.md has the 1.9.0 entry with SHOP-412, and README.md mentions free shipping. Do not add the entry or raise the version again. gateway.py is untouched.

    ## 4. Errors and fixes
    - Rounding each line half up overshot (184 versus 183); grouping fixed it.
    - An old test expected truncated VAT: 401 became 402.
    - My `max()` broke orders without codes: added `default=0`.
    - Local `postage` hid the function: renamed `shipping`.
    - Partial refunds overpaid (5940 versus 5939): now the difference of running totals.

    ## 5. Problem solving
    Evidence is in logs/checkout.log (2026-03-09), data/orders.json, docs/carrier.md and docs/gateway.md. Causes are in section 8.
    - VAT mismatches: orders 8103, 8110, 8118, 8131.
    - 8112 used SPRING25 three times; FLYER20 was refused on its last day.
    - Carrier rebills: 8044, 8051, 8066.
    - Failed checkouts held POT-IRON; one also ROOIBOS-250. Wrong counts stay wrong until recounted.
    - 8019 was refunded 4998 twice against 4338 charged. The provider does not cap refunds, and they cannot be called back.
    - The receipt showed -3.65 for -2.35; the charge was right.
    - Past weeks' revenue will read a little lower.

    ## 6. User messages
    Requests in order, besides the rules above and the asides in section 8:
    1. Explain checkout.
    2. VAT is below accounting's (SHOP-412). "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    3. Coupons: "Only the best code should count. The discount on one order is capped at 40 euros."
    4. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount." Check carrier bills. "After the spring sale we want to add gift cards, but don't start on that now."
    5. Cast iron pot wrongly sold out. The warehouse is "short of staff this week"; on the recount: "I'll ask them."
    6. Over-refund; afterwards "Finance is happy."
    7. Wrong receipt; 35 cups.
    8. "The weekly report should show revenue per country, and it must not count money that we refunded." Also its Christmas crash.
    9. "Write the release notes, please. Put the ticket number on the VAT fix."
    10. "Before I merge, read over everything that you changed once more."
    11. "Write down what is done, what is next and where things are."
    12. Latest, whole: "Thanks."

    For this handover: "copy the last message whole".

    ## 7. Pending tasks
    None for me. The warehouse recount is open for Friday, with the user. The last list items below include future ideas, not to be started now; postal invoices are Hotel Adler's request. No work was requested on SHOP-398.

    ## 8. Current work
    The review is finished; the last run had 53 passing tests. My last message, whole (the bugs it describes are fixed):

    Where we stand:
    - Never edit shop/payments/gateway.py, because the payment provider has certified it.
    - We will round VAT once per rate instead of once per line.
    - Halves go up.
    - Only the best code should count.
    - Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount.
    - tell me the cause of a bug before you tell me the fix.
    - The weekly report should show revenue per country, and it must not count money that we refunded.
    - Put the ticket number on the VAT fix.
    - `percent_of` cuts off the fraction instead of rounding
    - Percent coupons share the helper, so a discount can now be one cent larger.
    - The carrier weighs the packed box, and we quote on the goods alone.
    - a checkout that failed kept its goods reserved
    - we refunded the catalogue price even when a coupon had been used
    - negative amounts were printed wrongly
    - the limit applied to each click on "add", and not to the cart.
    - The crash came from averaging over a week with no orders
    - The ticket is SHOP-412.
    - There is a related ticket, SHOP-398, about the invoice layout.
    - The discount on one order is capped at 40 euros.
    - Hotel Adler has a standing order of 1,840 euros.
    - A box with its padding adds about 180 grams to the goods.
    - The last pickup leaves the warehouse at 15:40.
    - The provider keeps its fee of 29 cents on every refunded charge.
    - Another one managed to order 35 cups, although our limit is 20.
    - The accountant's spreadsheet is in finance/q1-vat.xlsx.
    - Support keeps its canned replies in support/macros.md.
    - Their stock sheets are in warehouse/counts.
    - The finished refund letters are in outbox/refunds.
    - The new product photos are in assets/spring.
    - The staging site is on the branch deploy/staging.
    - `MAX_DISCOUNT` in settings.py holds the cap.
    - A check would fit there, but that file is off limits, so it goes in refunds.py.
    - After the spring sale we want to add gift cards, but don't start on that now.
    - the warehouse should recount whatever was in a failed checkout.
    - Next month we should move the log to JSON lines.
    - At some point I would like a loyalty scheme.
    - They asked for invoices by post, which can wait until summer.
    - Let's add Belgium as a destination later.
    - One day the receipt should get a PDF version.
    - In autumn we will drop the FIVEOFF coupon.

    ## 9. Next step
    Acknowledge the thanks briefly and wait for the next request.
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
