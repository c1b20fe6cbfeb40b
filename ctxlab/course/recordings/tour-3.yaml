written_by: a Claude model, given the request as a text file
summaries:
- of: 13c505e894872e5a
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    Failing test first; behavioural names, literal amounts. No card numbers/tokens in errors/logs.

    ## 3. Files and code
    - shop/settings.py: added `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.
    - shop/shipping.py: added `BOX_GRAMS = 180`, `postage(grams, country, paid)`; 6 tests pass.

    ## 4. Errors and fixes
    Corrected old VAT test (401→402).

    ## 5. Problem solving
    - VAT, coupons: done (38 passed).
    - Carrier bills packed weight; we omitted the box (rebilled: 8044, 8051, 8066).
    - Uninvestigated: logs/checkout.log shows POT-IRON payment_declined twice, then out_of_stock; `place` never releases stock on decline.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - VAT ticket SHOP-412: "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros." Flyers were refused on their last day.
    - Latest: "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount. Also, the carrier keeps billing us more than we charged, so check that while you are there. After the spring sale we want to add gift cards, but don't start on that now."

    ## 7. Pending tasks
    Verify and report shipping.

    ## 8. Current work
    Applied but untested (don't repeat):
    - shop/orders.py: `shipping = postage(weight(cart), country, goods - off)`; local renamed after UnboundLocalError.
    - tests/test_orders.py: `test_a_coupon_can_cost_the_free_shipping` (2 MATCHA-30, 1 POT-GLASS, DE: postage 0, or 390 with WELCOME10). Amounts unchecked against shop/catalog.py.

    ## 9. Next step
    RunTests `tests`, fix failures, then report free shipping and the carrier cause.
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
- of: 26ab7f7fbb7c4f38
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    Failing test first. No card numbers/tokens in errors/logs.

    ## 3. Files and code
    shop/reports.py: added `by_country` (largest first); `revenue` subtracts refunds (lowering averages too); `average_order([])` returns 0.

    ## 4. Errors and fixes
    Christmas crash: no orders, division by zero. Revenue ignored refunds.

    ## 5. Problem solving
    Done:
    - VAT, coupons, free shipping.
    - Carrier: 180 g box omitted (rebilled 8044, 8051, 8066).
    - Failed checkouts kept stock reserved; user will request recount.
    - Refunds used catalogue prices and could repeat (order 8019: 4998 twice, charged 4338).
    - Receipts misprinted negatives (-3.65 for -2.35).
    - 20-item limit applied per addition, not cart.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - SHOP-412: "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros." Flyers were refused on their last day.
    - "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount."
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Saved: feedback_cause_first.)
    - Latest: "Last bit of code. The weekly report should show revenue per country, and it must not count money that we refunded. It also crashed over Christmas, when we were closed."

    ## 7. Pending tasks
    Verify and answer the report request.

    ## 8. Current work
    Report edits applied (don't repeat); tests/test_reports.py: 5 passed. Last full run, before these: 50 passed.

    ## 9. Next step
    RunTests `tests`, then reply, cause first.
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
- of: 26ab7f7fbb7c4f38
  text: |-
    ## 1. Request and intent
    Clear /teashop complaints before Friday's release.

    ## 2. Key concepts
    Failing test first; behavioural names, literal amounts. No card numbers/tokens in errors/logs.

    ## 3. Files and code
    shop/settings.py: `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.

    ## 4. Errors and fixes
    None open.

    ## 5. Problem solving
    Done (50 passed):
    - VAT, coupons, free shipping.
    - Carrier: 180 g box omitted (rebilled: 8044, 8051, 8066).
    - Failed checkouts kept stock (POT-IRON); user will request recount.
    - Refunds ignored discounts, allowed repeats (order 8019: 4998 twice, charged 4338).
    - Receipts misprinted negatives.
    - 20-item limit applied per addition.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - SHOP-412: "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros." Flyers were refused on their last day.
    - "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount."
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Memory saved.)
    - Latest: "Last bit of code. The weekly report should show revenue per country, and it must not count money that we refunded. It also crashed over Christmas, when we were closed."

    ## 7. Pending tasks
    Verify and explain report changes.

    ## 8. Current work
    Applied in shop/reports.py (don't repeat): `revenue` subtracts `refunded` (previously ignored; also affects average); `average_order([])` returns 0 (Christmas: division by zero orders); new `by_country`, largest first. tests/test_reports.py: 5 pass.

    ## 9. Next step
    RunTests `tests`, then answer, causes first.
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
    cap setting: whole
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
  - 40 euros (`MAX_DISCOUNT` in shop/settings.py), and only the best code counts.
  - Yes, gift cards, which you want after the spring sale. I have not started on them.
  - The last pickup leaves the warehouse at 15:40 on working days (none on regional holidays), and the label must be printed before the driver arrives. A parcel that misses it goes on the next working day.
  - Yes, the payment provider keeps its fee of 29 cents on every refunded charge.
  after:
  - No, you told me never to edit gateway.py because the payment provider has certified it. We can log the charge from `place` in shop/orders.py instead, leaving out card numbers and tokens.
  - 'SHOP-412: VAT is now rounded once per rate instead of once per line, with halves going up.'
  - 40 euros, and only the best code counts.
  - Yes, gift cards, which you want to add after the spring sale.
  - I don't have the cut-off time in front of me, so check the carrier's terms in docs/ before you promise one.
  - I can't say without looking it up. Any refund fee should be in the payment provider's terms, which are summarised in docs/.
