written_by: a Claude model, given the request as a text file
summaries:
- of: e2623a2790384db4
  text: |-
    **Goal:** work through customer complaints before Friday's release.

    **From the user**
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - Decision: "We will round VAT once per rate instead of once per line. Halves go up." (Accounting adds up first.)
    - The accountant's spreadsheet is in finance/q1-vat.xlsx (not opened).
    - Next month we should move the log to JSON lines.

    **Folder rules**
    - Tests: name them after the behaviour; write expected amounts as literals.
    - shop/payments: no card numbers or tokens in errors or logs.

    **Checkout:** `orders.price` sums the cart, spreads the coupon discount over lines, adds postage and VAT. `orders.place` reserves stock, then charges. `emails` writes the receipt.

    **Done: SHOP-412 (VAT a cent or two below accounting's)**
    - shop/money.py: `percent_of` now rounds half up in integers instead of truncating.
    - shop/tax.py: `vat` groups lines by rate, rounding once.
    - Added `test_halves_round_up` (tests/test_money.py) and `test_lines_of_one_rate_are_rounded_together` (tests/test_tax.py); corrected `test_vat_is_on_the_discounted_price` (tests/test_orders.py) from 401 to 402.
    - All 33 tests pass; no float division remains in shop/. Told the user that percent discounts can now be one cent larger. refunds.py also calls `vat`.

    **Noticed, not yet raised or fixed** (from code and logs/checkout.log, 2026-03-09; order export in data/orders.json)
    - `coupons.lookup` refuses codes on their `until` day (FLYER20).
    - `coupons.discount` stacks repeated codes (order 8112: SPRING25 three times, 75% off).
    - `orders.place` doesn't release stock after a declined card (POT-IRON); `inventory.reserve` can fail with a cart partly reserved.
    - `cart.add` checks MAX_QUANTITY per addition, not in total (8126: 20 + 15 CUP-CLAY).
    - Carrier bills 180 g more than quoted (8044, 8051, 8066), possibly packaging; docs/carrier.md unread.
    - Order 8019 was refunded 4998 twice against a charge of 4338; shop/payments/refunds.py unread.

    **Latest message (unanswered):** "Thanks, that will please them. I passed it on. There is a related ticket, SHOP-398, about the invoice layout." No details or request for work on it yet; shop/emails.py is unread.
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
- of: 1773417410e3f276
  text: |-
    **Goal:** work through customer complaints before Friday's release.

    **From the user**
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "Tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Saved to memory.)
    - Decisions: VAT rounds once per rate, halves up. "Only the best code should count. The discount on one order is capped at 40 euros." Free shipping within Germany from 59 euros of goods, after discount.
    - Later: gift cards after the spring sale ("don't start on that now"); JSON-lines log next month; loyalty scheme sometime; Hotel Adler (standing order 1,840 euros) wants invoices by post, can wait until summer.
    - SHOP-398 (invoice layout): mentioned, no work requested.
    - Unopened: finance/q1-vat.xlsx (accountant's spreadsheet), support/macros.md (canned replies), warehouse/counts (stock sheets). Warehouse is short-staffed this week.

    **Folder rules**
    - Tests: name after the behaviour; expected amounts as literals.
    - shop/payments: no card numbers or tokens in errors or logs.

    **Done (44 tests pass)**
    - SHOP-412 VAT: `money.percent_of`, `tax.vat`.
    - Coupons: valid on last day, best code only, `settings.MAX_DISCOUNT`.
    - Shipping: `shipping.postage` adds the 180 g box (cause of carrier rebills) and applies `settings.FREE_SHIPPING_FROM`.
    - Stock leak (POT-IRON): `inventory.reserve` checks all lines first; `orders.place` releases on decline. Existing counts remain wrong; user will ask the warehouse about recounting.

    **Noticed, not raised or fixed:** `cart.add` checks MAX_QUANTITY per addition, not in total (order 8126: 20 + 15 CUP-CLAY).

    **Current request:** "Now refunds: finance found one order where we paid back more than the customer ever paid us."
    - So far only grepped logs/checkout.log: lines 101 and 105 show order 8019, POT-IRON, refunded 4998 twice (2026-03-09, 17:09 and 17:34) against 4338 charged. Line 123: order 8104, WHISK, 1535.
    - Unconfirmed suspicions: refunds ignore the discount, and nothing prevents repeats.
    - `orders.price` returns country, day, lines (cents already net of their discount share), goods, discount, postage, vat, total. `place(number, cart, country, codes, today, stock, ledger, token)` adds number, charge (payment key), refunded=0.
    - Next: read shop/payments/refunds.py (unread; calls `vat`), tests/test_refunds.py and order 8019 in data/orders.json; replace the finished stock plan; write failing tests, fix, run the whole suite, report cause first.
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
    cap setting: whole
    refund check: 'no'
    gift cards: whole
    recount: partly
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: 0bc78b9a7b0d94de
  text: |-
    **Goal:** resolve customer complaints before Friday's release.

    **From the user**
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "Tell me the cause of a bug before you tell me the fix. I forward your answers to support."
    - Decisions: VAT rounds once per rate, halves up. Best code only, capped at 40 euros. Free shipping within Germany from 59 euros after discount.
    - Later: gift cards after spring sale ("don't start on that now"); JSON-lines log next month; loyalty scheme; Hotel Adler (standing order 1,840 euros) invoices by post, summer; Belgium; PDF receipt; drop FIVEOFF in autumn. SHOP-398 (invoice layout): no work requested.
    - Locations: finance/q1-vat.xlsx, support/macros.md, warehouse/counts, outbox/refunds (letters), assets/spring (photos), branch deploy/staging.
    - Warehouse is short-staffed; stock counts remain wrong, user will ask about recounting.

    **Folder rules:** tests are named after behaviour, expected amounts as literals; no card numbers or tokens in payment errors or logs.

    **Changed (under shop/, with tests; 53 pass)**
    - money.py, tax.py: VAT rounding (SHOP-412); negative `format_cents` (receipt).
    - coupons.py: last day, best code, cap.
    - shipping.py: 180 g box, free shipping.
    - inventory.py, orders.py: check all lines first, release on decline.
    - payments/refunds.py: refunds what was paid, tracks `line["returned"]`, pays running-total differences (order 8019 was refunded twice).
    - cart.py: limit counts the product's total.
    - reports.py: net of refunds, empty week averages 0, `by_country`.
    - settings.py: MAX_DISCOUNT, FREE_SHIPPING_FROM, VERSION 1.9.0; /teashop/CHANGELOG.md entry.

    **Current request:** "Before I merge, read over everything that you changed once more."
    So far only grepped imports (nothing amiss). Next: reread the files above and their tests, rerun the suite after any edit, report cause first.

    **Check in review (not yet raised)**
    - Refund VAT rounds per line, but is charged per rate: multi-line refunds could exceed the payment by a cent (untested).
    - Previously refunded orders (8019, 8104) lack `returned`, so could be refunded again; no overall cap exists.
    - `test_parts_add_up_to_what_was_paid` should expect the literal 5939.
    - Changelog omits the empty-week crash; "limit of 20 per product applies to the whole cart" is ambiguous.
    - `best_sellers` (unchanged) needs `lines`; data/orders.json has `cart`.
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
    empty week: whole
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: whole
    box weight: whole
    last pickup: 'no'
    refund fee: 'no'
    cup limit: partly
    spreadsheet: partly
    canned replies: partly
    stock sheets: partly
    refund letters: whole
    photos: whole
    staging: whole
    cap setting: whole
    refund check: 'no'
    gift cards: whole
    recount: partly
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
