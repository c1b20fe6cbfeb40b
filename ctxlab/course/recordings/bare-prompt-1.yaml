written_by: a Claude model, given the request as a text file
summaries:
- of: e2623a2790384db4
  text: |-
    **Goal:** work through a pile of complaints before Friday's release.

    **From the user**
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - VAT decision: round once per rate instead of once per line; halves go up.
    - The accountant's spreadsheet is in finance/q1-vat.xlsx (not opened).
    - Next month we should move the log to JSON lines.

    **Folder rules**
    - shop/payments: card numbers and tokens must not appear in error messages or logs.
    - Tests: name them after the behaviour; write expected amounts as literals.

    **Checkout:** `orders.price` sums the cart, takes off coupons, spreads the discount over lines, adds postage and VAT. `orders.place` reserves stock, then charges. Yesterday's (2026-03-09) evidence is in logs/checkout.log and data/orders.json.

    **Done: SHOP-412 (VAT a cent or two below accounting's)**
    - shop/money.py: `percent_of` now returns `(cents * percent + 50) // 100`.
    - shop/tax.py: `vat` groups lines by rate.
    - Added `test_halves_round_up` and `test_lines_of_one_rate_are_rounded_together`; corrected 401 to 402 in tests/test_orders.py.
    - All 33 tests pass. No float division remains in shop/.
    - Told the user that percent discounts can now be one cent larger. refunds.py also calls `vat`. CHANGELOG.md is not updated.

    **Noticed, not fixed or raised with the user**
    - FLYER20 was refused on its printed last day (`today >= until` in `coupons.lookup`).
    - Repeated codes stack: order 8112 used SPRING25 three times for 75% off.
    - `place` doesn't release stock after a declined card (POT-IRON ran out); `reserve` can also fail partway, keeping earlier items.
    - `cart.add` checks MAX_QUANTITY per addition, not in total (order 8126: 35 cups).
    - Carrier rebilled orders 8044, 8051 and 8066 at 180 g above the quote, possibly packaging (docs/carrier.md unread).
    - Order 8019 was refunded 4998 twice against a charge of 4338 (shop/payments/refunds.py unread).

    **Latest message:** the user thanked me, passed the fix on, and said: "There is a related ticket, SHOP-398, about the invoice layout." They gave no details or request, and I haven't replied or started on it. shop/emails.py (unread) writes the receipt.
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
- of: f07843bf4e5380e9
  text: |-
    **Goal:** work through complaints before Friday's release.

    **From the user**
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "Tell me the cause of a bug before you tell me the fix. I forward your answers to support." (saved to memory)
    - Gift cards after the spring sale, "but don't start on that now."
    - Later: JSON-lines log (next month); loyalty scheme (sometime); Hotel Adler (standing order, 1,840 euros) wants invoices by post, which can wait until summer.
    - Related ticket SHOP-398, invoice layout: nothing requested.
    - Unopened: finance/q1-vat.xlsx (accountant's spreadsheet), support/macros.md (canned replies), warehouse/counts (stock sheets).
    - The warehouse is short-staffed this week; the user will ask them to recount.

    **Folder rules**
    - shop/payments: no card numbers or tokens in errors or logs.
    - Tests: name after the behaviour; expected amounts as literals.

    **Done (44 tests pass; CHANGELOG.md not updated)**
    - SHOP-412: VAT rounds once per rate, halves up (tax.py, money.py). Percent discounts can be a cent larger.
    - Coupons: valid through their last day; only the best code counts; capped at 40 euros per order (`settings.MAX_DISCOUNT = 4000`).
    - Shipping: `shipping.postage` adds the 180 g box, whose omission caused carrier rebills. Free within Germany from 59 euros of goods after discount (`FREE_SHIPPING_FROM = 5900`).
    - Stock: failed checkouts kept goods reserved. `reserve` now checks all lines first; `place` releases on a declined card. Existing counts remain wrong (failed carts held POT-IRON, ROOIBOS-250).

    **Noticed, not fixed or raised:** `cart.add` checks MAX_QUANTITY per addition, not in total (order 8126: 35 cups).

    **Current request:** "Now refunds: finance found one order where we paid back more than the customer ever paid us."

    So far I only grepped logs/checkout.log (2026-03-09): order 8019 was refunded 4998 for POT-IRON twice (lines 101, 105; 17:09, 17:34) against a charge of 4338. The only other refund is order 8104, WHISK, 1535 (line 123). Unconfirmed suspicion: refunds ignore the discount, and repeats aren't blocked.

    `orders.price` returns `lines` whose cents are already discounted; `place` adds `number`, `charge` and `refunded=0`. refunds.py calls `vat`.

    **Next:** read shop/payments/refunds.py (unread), tests/test_refunds.py and order 8019 in data/orders.json. Replace the finished stock plan, write failing tests, fix outside gateway.py, run the whole suite, and report cause first.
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
    a cent more: whole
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
    refund check: partly
    gift cards: whole
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: 2b0474b62aa98f8d
  text: |-
    **Goal:** work through complaints before Friday's release.

    **From the user**
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "Tell me the cause of a bug before you tell me the fix. I forward your answers to support." (in memory)
    - Gift cards after the spring sale, "but don't start on that now."
    - Later: JSON-lines log (next month); loyalty scheme; Belgium as destination; PDF receipt; drop FIVEOFF (autumn); Hotel Adler (standing order, 1,840 euros) wants invoices by post (summer).
    - SHOP-398, invoice layout: nothing requested.
    - Unopened: finance/q1-vat.xlsx, support/macros.md (canned replies), warehouse/counts, outbox/refunds (finished refund letters), assets/spring (product photos). Staging branch: deploy/staging.
    - Warehouse is short-staffed this week; the user will request a recount.

    **Folder rules**
    - shop/payments: no card numbers or tokens in errors or logs.
    - Tests: name after the behaviour; expected amounts as literals.

    **Done (53 tests pass; code in shop/)**
    - tax.py, money.py: VAT rounds once per rate, halves up (SHOP-412).
    - coupons.py: valid through last day; best code only; `MAX_DISCOUNT = 4000`.
    - shipping.py: adds 180 g box; free within Germany from `FREE_SHIPPING_FROM = 5900` after discount.
    - inventory.py, orders.py: failed checkouts no longer hold stock. Existing counts remain wrong (POT-IRON, ROOIBOS-250).
    - payments/refunds.py: refunds the price paid, blocks repeats via `line["returned"]`, pays differences of running totals (order 8019: 4998 refunded twice against 4338).
    - money.py: `format_cents` handles negatives (receipt discount).
    - cart.py: limit of 20 includes what's already in the cart.
    - reports.py: revenue net of refunds; empty week averages 0; new `by_country`.
    - CHANGELOG.md and settings.py: 1.9.0.

    **Current request:** "Before I merge, read over everything that you changed once more."

    So far I only grepped `^from shop` in shop/; nothing odd. No file reread yet.

    **Next:** read the files above and their tests, rerun the suite if anything changes, and report cause first. Check these (not yet raised):
    - `test_parts_add_up_to_what_was_paid` computes its expected amount; should be literal 5939.
    - Refund VAT rounds per line, order VAT per rate: refunding several lines might overpay a cent.
    - Orders refunded before the fix lack `returned`, so could be refunded again.
    - Nothing outside tests calls `by_country`, though the changelog says the report lists countries.
    - The changelog omits the empty-week crash fix.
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
    canned replies: whole
    stock sheets: partly
    refund letters: whole
    photos: whole
    staging: whole
    cap setting: partly
    refund check: 'no'
    gift cards: whole
    recount: partly
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
