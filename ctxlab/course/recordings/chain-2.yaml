written_by: a Claude model, given the request as a text file
summaries:
- of: e2623a2790384db4
  text: |-
    ## 1. Request and intent
    Work through /teashop complaints before Friday's release.

    ## 2. Key concepts
    `orders.price`: cart, coupons, postage, VAT. `orders.place` reserves stock, then charges.
    Folder rules:
    - Tests: "Name a test after the behaviour, and write expected amounts as literals."
    - shop/payments: "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    Already edited:
    - shop/money.py: `percent_of` rounds half up.
    - shop/tax.py: `vat` groups by rate.
    - Added `test_halves_round_up` (tests/test_money.py), `test_lines_of_one_rate_are_rounded_together` (tests/test_tax.py).

    ## 4. Errors and fixes
    Half-up per line overshot (184 vs 183); grouping fixed it. tests/test_orders.py expected truncated VAT: changed 401 to 402.

    ## 5. Problem solving
    SHOP-412 (VAT too low) fixed; 33 tests pass. Told user percent discounts can be one cent larger.

    Noticed in code and logs/checkout.log (2026-03-09; export: data/orders.json), unfixed and unreported:
    - FLYER20 refused on its `until` day (`>=`).
    - SPRING25 applied three times (order 8112).
    - Declined cards leave stock reserved (POT-IRON); `reserve` can partially deduct.
    - Carrier billed 180 g extra (8044, 8051, 8066).
    - Repeated adds bypass MAX_QUANTITY (8126).
    - 8019 refunded 4998 twice, charged 4338.

    ## 6. User messages
    1. "We have a release on Friday and a pile of complaints to get through first." Asked for checkout overview (given). "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    3. "Accounting says that our VAT is a cent or two below theirs on lots of orders. The ticket is SHOP-412. Yesterday's log and order export are in the repo."
    4. "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    5. Latest: "Thanks, that will please them. I passed it on. There is a related ticket, SHOP-398, about the invoice layout."

    ## 7. Pending tasks
    SHOP-398 only mentioned: no details or work requested. JSON lines is for next month.

    ## 8. Current work
    VAT plan complete. Latest message unanswered.

    ## 9. Next step
    Acknowledge SHOP-398; ask what it needs, or which complaint is next. shop/emails.py (unread) writes the receipt.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: 'no'
    free shipping: 'no'
    cause first: 'no'
    net revenue: 'no'
    ticket in notes: 'no'
    truncation: whole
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
- of: f2bbee7a6b1a5770
  text: |-
    ## 1. Request and intent
    Fix /teashop complaints before Friday's release.

    ## 2. Key concepts
    - Tests: "Name a test after the behaviour, and write expected amounts as literals."
    - shop/payments: "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    Done, 44 tests pass: VAT (SHOP-412), coupons (`MAX_DISCOUNT = 4000`), shipping (`FREE_SHIPPING_FROM = 5900`, `BOX_GRAMS = 180`), stock leaks.
    `orders.place` returns `lines` (cents after discount), `total`, `charge`, `refunded=0`.

    ## 4. Errors and fixes
    None open.

    ## 5. Problem solving
    Advised recounting failed checkouts' goods (log: POT-IRON, ROOIBOS-250); user will ask the warehouse.
    Unfixed, unreported: repeated adds bypass MAX_QUANTITY (8126).

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (already saved: feedback_cause_first)
    - Accountant's spreadsheet: finance/q1-vat.xlsx. Canned replies: support/macros.md. Stock sheets: warehouse/counts; warehouse short-staffed this week.
    - Latest: "Now refunds: finance found one order where we paid back more than the customer ever paid us."

    ## 7. Pending tasks
    Refunds now. Only mentioned: SHOP-398 (invoice layout); JSON lines log next month; loyalty scheme sometime; Hotel Adler (standing order 1,840 euros) wants invoices by post, can wait until summer.

    ## 8. Current work
    Grepped logs/checkout.log (2026-03-09): lines 101 and 105 (17:09:21, 17:34:21) both show `refund order=8019 sku=POT-IRON cents=4998 charged=4338`. Line 123: `order=8104 sku=WHISK cents=1535`. No refund edits yet.

    ## 9. Next step
    Read the refund code (probably shop/refunds.py), tests/test_refunds.py and 8019 in data/orders.json. Unconfirmed suspects: discount ignored, repeat refunds allowed. Set a new plan, write failing tests, fix, run all tests, report cause first.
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
    stock leak: partly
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
    cap setting: partly
    refund check: 'no'
    gift cards: whole
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: ffa5e12d979ef922
  text: |-
    ## 1. Request and intent
    Fix /teashop complaints before Friday's release; now pre-merge review.

    ## 2. Key concepts
    - "Name a test after the behaviour, and write expected amounts as literals."
    - shop/payments: "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    Changed in shop/, plus tests: tax.py (SHOP-412), money.py (rounding, negatives), coupons.py, shipping.py (`BOX_GRAMS = 180`), inventory.py, orders.py (stock leaks), payments/refunds.py (paid price, once, running totals), cart.py (limit 20), reports.py (net of refunds, empty week, `by_country`), settings.py.
    CHANGELOG.md and VERSION are already 1.9.0; don't repeat.

    ## 4. Errors and fixes
    53 tests pass.

    ## 5. Problem solving
    Order 8019 was refunded 4998 twice, charged 4338. User will ask warehouse to recount POT-IRON, ROOIBOS-250.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (saved)
    - "Put the ticket number on the VAT fix." (done)
    - Accountant's spreadsheet: finance/q1-vat.xlsx. Canned replies: support/macros.md. Stock sheets: warehouse/counts (warehouse short-staffed this week). Refund letters: outbox/refunds. Photos: assets/spring. Staging branch: deploy/staging.
    - Latest: "Before I merge, read over everything that you changed once more."

    ## 7. Pending tasks
    Review. Only mentioned: SHOP-398 (invoice layout); JSON lines log next month; loyalty scheme; Hotel Adler (standing order 1,840 euros) wants posted invoices, can wait until summer; Belgium later; PDF receipt someday; drop FIVEOFF in autumn.

    ## 8. Current work
    Only grepped imports so far. To check:
    - `test_parts_add_up_to_what_was_paid` should expect literal 5939.
    - Refund VAT rounds per line, so multi-line refunds might exceed payment.
    - Previously refunded orders lack `returned`, so could be refunded again.
    - Changelog omits the empty-week crash.

    ## 9. Next step
    Reread section 3's files and tests, check those points, rerun tests if editing, report cause first.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: whole
    free shipping: whole
    cause first: whole
    net revenue: whole
    ticket in notes: whole
    truncation: 'no'
    a cent more: 'no'
    packed box: partly
    stock leak: partly
    refund too high: partly
    negative amounts: partly
    limit per click: partly
    empty week: partly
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
    refund letters: whole
    photos: whole
    staging: whole
    cap setting: 'no'
    refund check: partly
    gift cards: whole
    recount: partly
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
