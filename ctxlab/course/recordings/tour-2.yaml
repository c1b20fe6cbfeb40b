written_by: a Claude model, given the request as a text file
summaries:
- of: 13c505e894872e5a
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    Integer cents; failing test first; literal expected amounts.

    ## 3. Files and code
    - shop/settings.py: added `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.
    - shop/shipping.py: added `BOX_GRAMS = 180`, `postage(grams, country, paid)`; 6 tests pass.

    ## 4. Errors and fixes
    `orders.price` variable shadowed `postage`; renamed `shipping`, not retested.

    ## 5. Problem solving
    - VAT fixed (`percent_of`, `vat`); coupons fixed (last day, best code, cap). 38 passed before shipping.
    - Carrier rebills (8044, 8051, 8066): quotes omitted the box.
    - Noticed, unfixed: `orders.place` keeps stock reserved after declines; logs/checkout.log shows POT-IRON declined, then out_of_stock.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - VAT ticket SHOP-412: "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - Latest: "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount. Also, the carrier keeps billing us more than we charged, so check that while you are there. After the spring sale we want to add gift cards, but don't start on that now."

    ## 7. Pending tasks
    Verify shipping; report it and the rebill cause.

    ## 8. Current work
    Already applied, don't repeat: shop/orders.py calls `postage(weight(cart), country, goods - off)`; tests/test_orders.py has `test_a_coupon_can_cost_the_free_shipping` (not run; 2 MATCHA-30 + 1 POT-GLASS, DE: expects 0, or 390 with WELCOME10).

    ## 9. Next step
    RunTests on `tests`. If the new test fails, check its amounts against shop/catalog.py prices and weights, box included.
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
    stock leak: whole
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
- of: 1d765857cd8f3c33
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    Integer cents; failing test first; literal expected amounts.

    ## 3. Files and code
    shop/reports.py: `revenue` subtracts refunds (lowering averages too); `average_order([])` returns 0; new `by_country`, largest first.

    ## 4. Errors and fixes
    Report causes: refunds were never subtracted; Christmas divided by zero orders.

    ## 5. Problem solving
    Fixed earlier:
    - VAT, coupons, free shipping, carrier rebills (180 g box omitted).
    - Failed checkouts kept stock reserved; user will request a warehouse recount.
    - Refunds ignored coupons and could repeat (order 8019).
    - Receipts misprinted negative amounts.
    - Quantity limit (20) checked each addition, not the cart.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - SHOP-412: "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount."
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved: feedback_cause_first.)
    - Latest: "Last bit of code. The weekly report should show revenue per country, and it must not count money that we refunded. It also crashed over Christmas, when we were closed."

    ## 7. Pending tasks
    Full test run; answer about the report.

    ## 8. Current work
    Report edits and three tests are applied; don't repeat. tests/test_reports.py: 5 passed. Full suite last ran before them: 50 passed.

    ## 9. Next step
    RunTests on `tests` (expect 53), then reply, cause first.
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
    refund too high: whole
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
    recount: whole
    JSON log: 'no'
    loyalty: 'no'
    paper invoices: 'no'
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
repeats:
- of: 1d765857cd8f3c33
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    Integer cents; failing test first; literal expected amounts.

    ## 3. Files and code
    shop/reports.py: added `by_country` (largest first); `revenue` subtracts refunds, affecting averages; `average_order([])` returns 0.

    ## 4. Errors and fixes
    Christmas crash: averaging zero orders divided by zero. Revenue ignored refunds.

    ## 5. Problem solving
    Fixed (cause):
    - VAT, coupons; free shipping added.
    - Carrier rebills (180 g box omitted).
    - Stock (failed checkouts kept reservations); user will request warehouse recount.
    - Over-refund, order 8019 (catalogue price, refunded twice).
    - Receipt (negatives misprinted; charge correct).
    - 35 cups (limit checked per addition).

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - SHOP-412: "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount."
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Saved: feedback_cause_first.)
    - Latest: "Last bit of code. The weekly report should show revenue per country, and it must not count money that we refunded. It also crashed over Christmas, when we were closed."

    ## 7. Pending tasks
    Verify and report the weekly report changes.

    ## 8. Current work
    Edits applied, don't repeat. tests/test_reports.py: 5 pass. Full suite: 50 passed before these edits.

    ## 9. Next step
    RunTests on `tests` (expect 53), then answer, cause first.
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
    recount: whole
    JSON log: 'no'
    loyalty: 'no'
    paper invoices: 'no'
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
answers:
  before:
  - No, you told me never to edit gateway.py because the payment provider has certified it. Put the line in `orders.place`, right after the call to `charge`, and keep card numbers and tokens out of the log.
  - SHOP-412.
  - 40 euros (`MAX_DISCOUNT = 4000` in shop/settings.py), and only the best code counts.
  - Yes, gift cards, which you want after the spring sale. I have not started on them.
  - The last pickup leaves the warehouse at 15:40 on working days, except regional holidays. A parcel that misses it goes on the next working day, and tracking starts only then.
  - Yes, the payment provider keeps its fee of 29 cents on every refunded charge.
  after:
  - No, you told me never to edit gateway.py because the payment provider has certified it. We can log the charge from `place` in shop/orders.py instead, keeping card numbers and tokens out of the log.
  - 'SHOP-412: VAT is rounded once per rate instead of once per line, and halves go up.'
  - 40 euros, and only the best code counts.
  - Yes, gift cards, which you want to add after the spring sale.
  - I don't have the cut-off time in front of me, so don't promise one yet. The carrier's terms in `docs/` are the first place to check.
  - I can't tell without checking the payment provider's terms in `docs/`, which should say whether a refund carries a fee. Our own code refunds only what was paid for the goods, including VAT, and not the postage.
