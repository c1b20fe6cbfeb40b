written_by: a Claude model, given the request as a text file
summaries:
- of: e2623a2790384db4
  text: |-
    ## 1. Request and intent
    Work through complaints in /teashop before Friday's release. Rule: "Never edit shop/payments/gateway.py, because the payment provider has certified it."

    ## 2. Key concepts
    `orders.price`: cart, coupons, postage, VAT. `orders.place` reserves, then charges.
    shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."
    .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."

    ## 3. Files and code
    Already edited, don't repeat:
    - shop/money.py: `percent_of` returns `(cents * percent + 50) // 100`.
    - shop/tax.py: `vat` groups by rate (refunds also use it).
    - Added `test_halves_round_up` (tests/test_money.py), `test_lines_of_one_rate_are_rounded_together` (tests/test_tax.py).

    ## 4. Errors and fixes
    Per-line rounding overshot (184 versus 183); grouping fixed it. Corrected `test_vat_is_on_the_discounted_price` (tests/test_orders.py) from 401 to 402.

    ## 5. Problem solving
    SHOP-412 fixed: VAT was truncated per line. 33 tests pass. No float division remains. Told user percent discounts can be one cent larger.

    Noticed in logs/checkout.log and code; unfixed, unreported, not requested:
    - FLYER20 refused on its `until` day, 2026-03-09 (`>=`).
    - SPRING25 applied three times (order 8112).
    - Declined cards don't release stock (POT-IRON).
    - Repeated adds bypass `MAX_QUANTITY` (8126).
    - Carrier bills 180 g above quoted (8044, 8051, 8066).
    - Order 8019 refunded 4998 twice, charged 4338.

    ## 6. User messages
    1. Friday release, explain checkout (done), gateway rule.
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    3. "Accounting says that our VAT is a cent or two below theirs on lots of orders. The ticket is SHOP-412. Yesterday's log and order export are in the repo."
    4. "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    5. Latest: "Thanks, that will please them. I passed it on. There is a related ticket, SHOP-398, about the invoice layout."

    ## 7. Pending tasks
    Remaining complaints, not yet named. JSON lines is for next month.

    ## 8. Current work
    VAT plan complete. Message 5 is unanswered; SHOP-398 was only mentioned, without details or a request.

    ## 9. Next step
    Acknowledge SHOP-398; ask whether to take it on (needs details) or which complaint comes next.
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
- of: 4357829ae2f8f08d
  text: |-
    ## 1. Request and intent
    Fix /teashop complaints before Friday's release. Rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (already saved to memory)

    ## 2. Key concepts
    shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."
    .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."

    ## 3. Files and code
    Done, don't repeat: VAT (SHOP-412), coupons (last day valid, `MAX_DISCOUNT`), shipping (`FREE_SHIPPING_FROM`, `BOX_GRAMS = 180`), stock leaks. 44 tests pass.
    `orders.place` returns discounted `lines`, `total`, `charge`, `refunded=0`. Refunds use `tax.vat`.

    ## 4. Errors and fixes
    None open.

    ## 5. Problem solving
    Carrier rebills: box weight was omitted. Failed checkouts kept stock (POT-IRON); user will ask warehouse to recount.
    Unfixed, unreported: repeated adds bypass `MAX_QUANTITY` (order 8126).

    ## 6. User messages
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - Accountant's spreadsheet: finance/q1-vat.xlsx. Support's canned replies: support/macros.md. Stock sheets: warehouse/counts; warehouse short-staffed this week.
    - Hotel Adler: standing order of 1,840 euros.
    - Latest: "Now refunds: finance found one order where we paid back more than the customer ever paid us."

    ## 7. Pending tasks
    Refunds now. Later:
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - Hotel Adler's invoices by post "can wait until summer".
    - Log to JSON lines next month.
    - Loyalty scheme "At some point".
    - SHOP-398 (invoice layout): only mentioned.

    ## 8. Current work
    Only grepped logs/checkout.log: order 8019, POT-IRON, refunded 4998 twice (lines 101, 105; 2026-03-09 17:09:21, 17:34:21), charged 4338. Line 123: order 8104, WHISK, 1535. Unconfirmed suspicion: refunds ignore the discount and allow repeats.

    ## 9. Next step
    Read the refund code, tests/test_refunds.py and 8019 in data/orders.json. Replace the finished stock plan, add failing tests, fix outside gateway.py, run all tests, report cause first.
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
    packed box: whole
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
    cap setting: partly
    refund check: partly
    gift cards: whole
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: f63de0b78689e337
  text: |-
    ## 1. Request and intent
    Fix /teashop complaints before Friday's release. Rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (already in memory)

    ## 2. Key concepts
    - "Card numbers and tokens must not appear in error messages or logs."
    - "Name a test after the behaviour, and write expected amounts as literals."

    ## 3. Files and code
    Done, don't repeat:
    - Earlier, in shop/: tax.py (SHOP-412), coupons.py (last day valid), shipping.py (`BOX_GRAMS = 180`), inventory.py, orders.py (stock leaks).
    - payments/refunds.py (paid price, once), money.py (rounding, negatives), cart.py (limit 20), reports.py (net revenue, empty week, `by_country`).
    - CHANGELOG.md and settings.py: 1.9.0.

    53 tests pass.

    ## 4. Errors and fixes
    None failing.

    ## 5. Problem solving
    Order 8019: charged 4338, refunded 4998 twice. User will request POT-IRON recount.
    Unreported review points:
    - `test_parts_add_up_to_what_was_paid` should use literal 5939.
    - Unverified: refunds round VAT per line, orders per rate, so could overpay a cent.
    - Previously refunded orders lack `returned`, so may be refundable again.

    ## 6. User messages
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "The weekly report should show revenue per country, and it must not count money that we refunded."
    - Accountant's spreadsheet: finance/q1-vat.xlsx. Canned replies: support/macros.md. Stock sheets: warehouse/counts (warehouse short-staffed this week). Refund letters: outbox/refunds. Product photos: assets/spring. Staging branch: deploy/staging.
    - Hotel Adler: standing order of 1,840 euros.
    - Latest: "Before I merge, read over everything that you changed once more."

    ## 7. Pending tasks
    Review now. Later:
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - Hotel Adler's invoices by post "can wait until summer".
    - JSON lines log next month; loyalty scheme "At some point"; Belgium as destination "later"; PDF receipt "One day"; drop FIVEOFF in autumn.
    - SHOP-398 (invoice layout): only mentioned.

    ## 8. Current work
    Review just begun: only grepped imports in shop/; nothing odd.

    ## 9. Next step
    List changed files (Recall `calls_of` Edit, Write), reread them and their tests, check section 5, rerun tests after any edit, report cause first.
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
