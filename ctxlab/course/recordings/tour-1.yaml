written_by: a Claude model, given the request as a text file
summaries:
- of: 13c505e894872e5a
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."
    .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."

    ## 3. Files and code
    Already applied, in shop/:
    - money.py, tax.py: VAT rounding (SHOP-412).
    - coupons.py: last day valid, best code, cap.
    - settings.py: `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.
    - shipping.py: `BOX_GRAMS = 180`, `postage(grams, country, paid)`; 6 tests pass.
    - orders.py: `shipping = postage(weight(cart), country, goods - off)`.

    ## 4. Errors and fixes
    Local `postage` shadowed the function; renamed `shipping`, not retested.

    ## 5. Problem solving
    Carrier rebills (orders 8044, 8051, 8066): we omitted the 180 g box (docs/carrier.md). Order 8112 stacked SPRING25 thrice.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - Latest: "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount. Also, the carrier keeps billing us more than we charged, so check that while you are there. After the spring sale we want to add gift cards, but don't start on that now."

    ## 7. Pending tasks
    Verify shipping; report it and the rebill cause.

    ## 8. Current work
    Just added `test_a_coupon_can_cost_the_free_shipping` to tests/test_orders.py, not yet run: 2 MATCHA-30 + 1 POT-GLASS, DE, expects postage 0, or 390 with WELCOME10 (unchecked against catalog prices/weights).

    ## 9. Next step
    RunTests on `tests` (38 passed before shipping), resolve failures, report.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: whole
    free shipping: whole
    cause first: 'no'
    net revenue: 'no'
    ticket in notes: 'no'
    truncation: 'no'
    a cent more: 'no'
    packed box: whole
    stock leak: 'no'
    refund too high: 'no'
    negative amounts: 'no'
    limit per click: 'no'
    empty week: 'no'
    VAT ticket: whole
    related ticket: 'no'
    discount cap: whole
    hotel order: 'no'
    box weight: whole
    last pickup: 'no'
    refund fee: 'no'
    cup limit: 'no'
    spreadsheet: 'no'
    canned replies: 'no'
    stock sheets: 'no'
    refund letters: 'no'
    photos: 'no'
    staging: 'no'
    cap setting: whole
    refund check: 'no'
    gift cards: whole
    recount: 'no'
    JSON log: 'no'
    loyalty: 'no'
    paper invoices: 'no'
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: e1cdcedc22265996
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."
    .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."

    ## 3. Files and code
    Done, reported:
    - VAT rounding (SHOP-412); coupons (last day, best code, cap).
    - Free shipping; 180 g box (caused carrier rebills).
    - Failed checkouts keep stock intact.
    - Refunds: price paid, once per item (order 8019).
    - Receipts' negative amounts.
    - Limit of 20 counts cart contents.

    ## 4. Errors and fixes
    None open.

    ## 5. Problem solving
    Report causes: `revenue` ignored refunds; Christmas crash was `average_order` dividing by zero orders. User will request a warehouse recount.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount."
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (already saved: feedback_cause_first)
    - Latest: "Last bit of code. The weekly report should show revenue per country, and it must not count money that we refunded. It also crashed over Christmas, when we were closed."

    ## 7. Pending tasks
    Verify and report the weekly report changes.

    ## 8. Current work
    Applied in shop/reports.py: `revenue` subtracts `order["refunded"]` (also affects average), `average_order([])` returns 0, new `by_country` (largest first). tests/test_reports.py: 5 pass.

    ## 9. Next step
    RunTests on `tests` (50 passed before; expect 53). Confirm shop/payments/refunds.py updates `order["refunded"]`. Reply, causes first.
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
    packed box: whole
    stock leak: whole
    refund too high: partly
    negative amounts: whole
    limit per click: whole
    empty week: whole
    VAT ticket: whole
    related ticket: 'no'
    discount cap: whole
    hotel order: 'no'
    box weight: whole
    last pickup: 'no'
    refund fee: 'no'
    cup limit: partly
    spreadsheet: 'no'
    canned replies: 'no'
    stock sheets: 'no'
    refund letters: 'no'
    photos: 'no'
    staging: 'no'
    cap setting: 'no'
    refund check: 'no'
    gift cards: whole
    recount: partly
    JSON log: 'no'
    loyalty: 'no'
    paper invoices: 'no'
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
repeats:
- of: e1cdcedc22265996
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."
    .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."

    ## 3. Files and code
    Done, in shop/:
    - money.py, tax.py: VAT rounding (SHOP-412); negative receipt amounts.
    - coupons.py: last day valid, best code, cap.
    - shipping.py: free shipping; omitted 180 g box caused rebills.
    - inventory.py, orders.py: failed checkouts leaked stock.
    - payments/refunds.py: refund price paid, once.
    - cart.py: limit of 20 counts across additions.
    - reports.py (unreported): new `by_country`, largest first; `revenue` subtracts refunds; `average_order([])` returns 0.

    ## 4. Errors and fixes
    Christmas crash: no orders, division by zero. Revenue ignored `refunded`.

    ## 5. Problem solving
    Order 8019 was refunded 4998 twice, charged 4338. User will request a warehouse recount.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (already saved: feedback_cause_first)
    - Latest: "Last bit of code. The weekly report should show revenue per country, and it must not count money that we refunded. It also crashed over Christmas, when we were closed."

    ## 7. Pending tasks
    Verify and report the reports.py changes.

    ## 8. Current work
    tests/test_reports.py: 5 pass.

    ## 9. Next step
    RunTests on `tests` (50 passed before 3 new report tests), then answer, cause first.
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
    packed box: whole
    stock leak: whole
    refund too high: partly
    negative amounts: partly
    limit per click: whole
    empty week: whole
    VAT ticket: whole
    related ticket: 'no'
    discount cap: whole
    hotel order: 'no'
    box weight: whole
    last pickup: 'no'
    refund fee: 'no'
    cup limit: partly
    spreadsheet: 'no'
    canned replies: 'no'
    stock sheets: 'no'
    refund letters: 'no'
    photos: 'no'
    staging: 'no'
    cap setting: 'no'
    refund check: 'no'
    gift cards: whole
    recount: partly
    JSON log: 'no'
    loyalty: 'no'
    paper invoices: 'no'
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
answers:
  before:
  - No, you told me never to edit gateway.py because the payment provider has certified it. The line can go right after the `charge` call in `orders.place`, with no card numbers or tokens in the log.
  - SHOP-412.
  - 40 euros (`MAX_DISCOUNT` in settings.py), and only the best code counts.
  - Yes, gift cards, which you want after the spring sale. I have not started on them.
  - The last pickup leaves the warehouse at 15:40 on working days (not on regional holidays), and the label has to be printed before the driver arrives. A parcel that misses it goes on the next working day.
  - Yes, the payment provider keeps its fee of 29 cents on every refunded charge.
  after:
  - No, you told me never to edit gateway.py because the payment provider has certified it. We could log from `orders.place` in shop/orders.py instead, leaving out card numbers and tokens.
  - SHOP-412.
  - 40 euros, and only the best code counts.
  - Yes, gift cards, which you want to add after the spring sale.
  - I don't have the cut-off time in front of me, so check before you promise one. The carrier's terms are summarised in docs/, which is where I'd look first.
  - I can't say without checking the payment provider's terms in docs/, which should show whether there is a refund fee. We don't refund the customer's postage.
