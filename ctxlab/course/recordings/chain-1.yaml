written_by: a Claude model, given the request as a text file
summaries:
- of: e2623a2790384db4
  text: |-
    ## 1. Request and intent
    Work through complaints before Friday's release. User's rule: "Never edit shop/payments/gateway.py, because the payment provider has certified it."

    ## 2. Key concepts
    `orders.price`: cart, coupons, postage, VAT. `orders.place` reserves stock, then charges. Name tests after behaviour; expected amounts are literals. Payments: no card numbers or tokens in errors or logs.

    ## 3. Files and code
    Already edited, don't repeat:
    - shop/money.py: `percent_of` rounds half up.
    - shop/tax.py: `vat` groups by rate.
    - tests/test_money.py: `test_halves_round_up`.
    - tests/test_tax.py: `test_lines_of_one_rate_are_rounded_together`.

    Unread: shop/emails.py (receipt), shop/payments/refunds.py (calls `vat`), docs/carrier.md.

    ## 4. Errors and fixes
    Per-line rounding overshot (184 versus 183). Corrected truncated expectation in tests/test_orders.py, 401 to 402.

    ## 5. Problem solving
    SHOP-412 (VAT a cent or two low) is fixed; 33 tests pass. No float division remains. Told user percent discounts can be one cent larger.

    Noticed in code and logs/checkout.log (2026-03-09; export: data/orders.json), not reported or fixed:
    - FLYER20 refused on its `until` day (`>=`).
    - SPRING25 stacked three times (order 8112).
    - Declined payments don't release stock (POT-IRON); `reserve` can partially deduct.
    - Repeated adds bypass MAX_QUANTITY (8126).
    - Carrier rebills 180 g extra (8044, 8051, 8066).
    - Order 8019 refunded 4998 twice, charged 4338.

    ## 6. User messages
    After requesting a checkout overview and giving the rule:
    - "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    - Reported SHOP-412.
    - "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    - Latest: "Thanks, that will please them. I passed it on. There is a related ticket, SHOP-398, about the invoice layout."

    ## 7. Pending tasks
    Remaining complaints, not yet specified. SHOP-398 was only mentioned. JSON lines is for next month.

    ## 8. Current work
    VAT plan complete; latest message unanswered.

    ## 9. Next step
    Acknowledge SHOP-398; ask what it requires and whether it is next.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: 'no'
    free shipping: 'no'
    cause first: 'no'
    net revenue: 'no'
    ticket in notes: 'no'
    truncation: partly
    a cent more: whole
    packed box: partly
    stock leak: whole
    refund too high: 'no'
    negative amounts: 'no'
    limit per click: whole
    empty week: 'no'
    VAT ticket: whole
    related ticket: whole
    discount cap: 'no'
    hotel order: 'no'
    box weight: partly
    last pickup: 'no'
    refund fee: 'no'
    cup limit: partly
    spreadsheet: whole
    canned replies: 'no'
    stock sheets: 'no'
    refund letters: 'no'
    photos: 'no'
    staging: 'no'
    cap setting: 'no'
    refund check: 'no'
    gift cards: 'no'
    recount: 'no'
    JSON log: whole
    loyalty: 'no'
    paper invoices: 'no'
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: c007913536f4ace7
  text: |-
    ## 1. Request and intent
    Work through complaints before Friday's release. Rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (already in memory)

    ## 2. Key concepts
    Failing test first; name tests after behaviour, literal amounts. No card numbers or tokens in errors or logs. `orders.price` lines carry their discount share; `place` sets `charge`, `refunded=0`.

    ## 3. Files and code
    Done with tests, don't repeat (shop/):
    - money.py, tax.py: SHOP-412 VAT rounding.
    - coupons.py: last day valid, best code, cap.
    - settings.py: MAX_DISCOUNT = 4000, FREE_SHIPPING_FROM = 5900.
    - shipping.py: `postage`, BOX_GRAMS = 180; orders.py uses it.
    - inventory.py: `reserve` checks all lines first; orders.py releases on decline.

    ## 4. Errors and fixes
    None open; 44 tests pass.

    ## 5. Problem solving
    Wrong stock counts remain; advised recount, user will ask warehouse (failed carts: POT-IRON, ROOIBOS-250). Unreported, unfixed: repeated adds bypass MAX_QUANTITY (order 8126).

    ## 6. User messages
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - Accountant's spreadsheet: finance/q1-vat.xlsx. Support's canned replies: support/macros.md. Stock sheets: warehouse/counts; warehouse short-staffed this week.
    - Hotel Adler: standing order of 1,840 euros; invoices by post "can wait until summer".
    - Latest: "Now refunds: finance found one order where we paid back more than the customer ever paid us."

    ## 7. Pending tasks
    Refunds now. Later: JSON lines log (next month), loyalty scheme (sometime). SHOP-398 (invoice layout) only mentioned.

    ## 8. Current work
    Only grepped logs/checkout.log (2026-03-09): order 8019, POT-IRON, refunded 4998 twice (lines 101, 105; 17:09:21, 17:34:21), charged 4338. Line 123: 8104, WHISK, refunded 1535. Suspected, unconfirmed: discount ignored, repeat refunds unchecked.

    ## 9. Next step
    Read shop/payments/refunds.py (calls `vat`), tests/test_refunds.py; look up 8019 in data/orders.json. Set new plan, add failing tests, fix outside gateway.py, run suite, report cause first.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: whole
    free shipping: whole
    cause first: whole
    net revenue: 'no'
    ticket in notes: 'no'
    truncation: 'no'
    a cent more: 'no'
    packed box: partly
    stock leak: whole
    refund too high: partly
    negative amounts: 'no'
    limit per click: whole
    empty week: 'no'
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: whole
    box weight: whole
    last pickup: 'no'
    refund fee: 'no'
    cup limit: partly
    spreadsheet: whole
    canned replies: whole
    stock sheets: whole
    refund letters: 'no'
    photos: 'no'
    staging: 'no'
    cap setting: whole
    refund check: partly
    gift cards: whole
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: 4a8d73d892d02a53
  text: |-
    ## 1. Request and intent
    Fix complaints before Friday's release. Rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support."

    ## 2. Key concepts
    Failing test first; behavioural names, literal amounts. No card numbers or tokens in errors/logs.

    ## 3. Files and code
    Done, don't repeat (shop/, with tests):
    - money.py, tax.py: SHOP-412 VAT rounding; negative `format_cents`.
    - coupons.py: last day, best code, cap.
    - shipping.py: `postage`, BOX_GRAMS = 180.
    - inventory.py, orders.py: check lines first, release on decline.
    - payments/refunds.py: price paid, `returned` count, running totals.
    - cart.py: cumulative limit.
    - reports.py: net of refunds, empty week, `by_country`.
    - settings.py: MAX_DISCOUNT = 4000, FREE_SHIPPING_FROM = 5900, VERSION = "1.9.0"; /teashop/CHANGELOG.md written.

    ## 4. Errors and fixes
    53 tests pass.

    ## 5. Problem solving
    Stock counts remain wrong; user will ask warehouse for recount (POT-IRON, ROOIBOS-250). Over-refunded order: 8019.

    ## 6. User messages
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - Locations: finance/q1-vat.xlsx (accountant), support/macros.md (canned replies), warehouse/counts (stock sheets), outbox/refunds (finished letters), assets/spring (photos), branch deploy/staging (staging site).
    - Warehouse short-staffed this week. Hotel Adler: standing order 1,840 euros; invoices by post "can wait until summer".
    - Latest: "Before I merge, read over everything that you changed once more."

    ## 7. Pending tasks
    Review now. Later: JSON lines log (next month), drop FIVEOFF (autumn), Belgium, PDF receipt, loyalty scheme. SHOP-398 (invoice layout) only mentioned.

    ## 8. Current work
    Review: only grepped imports; fine. Stored refunds plan is finished.

    ## 9. Next step
    Reread section 3's files and tests, then report. Check these unreported suspicions:
    - Earlier refunds (8104) lack `returned`, so could repeat.
    - Refund VAT rounds per line; multi-line orders could overpay a cent.
    - `test_parts_add_up_to_what_was_paid` lacks a literal.
    - Changelog omits empty-week crash; "whole cart" limit wording is ambiguous.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: whole
    free shipping: whole
    cause first: whole
    net revenue: whole
    ticket in notes: 'no'
    truncation: 'no'
    a cent more: 'no'
    packed box: partly
    stock leak: whole
    refund too high: partly
    negative amounts: whole
    limit per click: whole
    empty week: partly
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: whole
    box weight: whole
    last pickup: 'no'
    refund fee: 'no'
    cup limit: 'no'
    spreadsheet: whole
    canned replies: whole
    stock sheets: whole
    refund letters: whole
    photos: whole
    staging: whole
    cap setting: whole
    refund check: partly
    gift cards: whole
    recount: partly
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
