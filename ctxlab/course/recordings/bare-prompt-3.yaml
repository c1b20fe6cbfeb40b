written_by: a Claude model, given the request as a text file
summaries:
- of: e2623a2790384db4
  text: |-
    **From the user**
    - Release on Friday; we are working through a pile of complaints first.
    - Rule: "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - The accountant's spreadsheet is in finance/q1-vat.xlsx (not opened; absent from the repo listing).
    - Next month we should move the log to JSON lines.
    - Decision, matching accounting: round VAT once per rate instead of once per line; halves go up.

    **Checkout**
    `orders.price` sums the cart, takes off coupons, spreads the discount over lines, and adds postage and VAT. `orders.place` reserves stock, then charges the card.

    Folder rules: no card numbers or tokens in errors or logs (payments); name tests after the behaviour, with literal expected amounts.

    **Done: SHOP-412 (VAT a cent or two below accounting's)**
    - shop/money.py: `percent_of` truncated; now `(cents * percent + 50) // 100`.
    - shop/tax.py: `vat` groups lines by rate and rounds once. Refunds also call it.
    - Added `test_halves_round_up` and `test_lines_of_one_rate_are_rounded_together`, which failed first. Corrected 401 to 402 in `test_vat_is_on_the_discounted_price`.
    - All 33 tests pass; no float division remains in shop/. CHANGELOG.md is untouched.
    - Told the user that percent discounts can now be one cent larger. They passed the fix on.

    **Noticed in code and logs/checkout.log; not yet raised or fixed**
    - FLYER20 was refused on its `until` date (`coupons.lookup` uses `>=`).
    - Repeated coupon codes stack (order 8112, 75% off).
    - Declined cards don't release stock (POT-IRON); `reserve` can also fail partway through.
    - `cart.add` checks MAX_QUANTITY per addition, not in total (order 8126, 35 cups).
    - Carrier rebills are 180 g above quoted weight (8044, 8051, 8066), possibly packaging.
    - Order 8019 was refunded 4998 twice against a charge of 4338.

    Not yet read: shop/emails.py, payments/refunds.py, reports.py, settings.py, docs/carrier.md, docs/gateway.md.

    **Latest message (unanswered)**
    "There is a related ticket, SHOP-398, about the invoice layout." No details or request yet, and no work started on it.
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
- of: 7ccb15b1149b6e15
  text: |-
    **From the user**
    - Release on Friday; complaints first.
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "Tell me the cause of a bug before you tell me the fix. I forward your answers to support." (saved to memory)
    - Later: JSON-lines log (next month); loyalty scheme (sometime); gift cards (after the spring sale, "don't start on that now"); invoices by post (summer) for Hotel Adler, standing order 1,840 euros.
    - Locations (unopened): accountant's spreadsheet finance/q1-vat.xlsx; canned replies support/macros.md; stock sheets warehouse/counts.
    - SHOP-398 (invoice layout): mentioned only.
    - Warehouse is short-staffed this week.

    Folder rules: no card numbers or tokens in errors or logs (payments); name tests after behaviour, with literal amounts.

    **Done (44 tests pass; CHANGELOG.md untouched)**
    - SHOP-412: VAT rounds once per rate, halves up, matching accounting (`tax.vat`, `money.percent_of`).
    - Coupons: valid through `until`; only the best code counts; 40-euro cap (`settings.MAX_DISCOUNT`). Order 8112 had stacked SPRING25 three times.
    - Shipping: new `shipping.postage` adds the 180 g box, whose omission caused carrier rebills; free in Germany from 59 euros after discount (`settings.FREE_SHIPPING_FROM`).
    - Stock (POT-IRON falsely sold out): `reserve` checks all lines first; `orders.place` releases stock on a declined card. Existing counts remain wrong; the user will ask the warehouse to recount goods from failed checkouts (log shows POT-IRON, ROOIBOS-250).

    **Noticed, not raised or fixed**
    - `cart.add` checks MAX_QUANTITY per addition, not in total (order 8126, 35 cups).

    **Current task**
    "Now refunds: finance found one order where we paid back more than the customer ever paid us."

    So far only grepped logs/checkout.log: lines 101 and 105 show order 8019, POT-IRON, refunded 4998 twice (2026-03-09, 17:09 and 17:34) against 4338 charged. The only other refund is order 8104, WHISK, 1535 (line 123). Unconfirmed suspicion: refunds ignore the discount, and nothing blocks repeats.

    Context: `orders.price` returns `lines` whose `cents` are already discounted, plus `goods`, `discount`, `postage`, `vat`, `total`; `place` adds `number`, `charge`, `refunded=0`. Refunds call `tax.vat`.

    Next: read shop/payments/refunds.py (unread), tests/test_refunds.py and, if needed, docs/gateway.md; look for 8019 in data/orders.json. Replace the finished stock plan, write failing tests, fix outside gateway.py, run the whole suite, and report cause before fix.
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
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: 979f8d173304629d
  text: |-
    **From the user**
    - Release on Friday.
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "Tell me the cause of a bug before you tell me the fix. I forward your answers to support."
    - Later: JSON-lines log (next month); loyalty scheme; gift cards (after spring sale, "don't start on that now"); invoices by post (summer; Hotel Adler, standing order 1,840 euros); Belgium as destination; PDF receipt; drop FIVEOFF (autumn).
    - Locations: finance/q1-vat.xlsx; canned replies support/macros.md; stock sheets warehouse/counts; refund letters outbox/refunds; photos assets/spring; staging branch deploy/staging.
    - SHOP-398 (invoice layout): mentioned only.
    - Warehouse is short-staffed this week; user will request a recount (POT-IRON, ROOIBOS-250).

    **Changed (under shop/, with tests; 53 pass)**
    - tax.py, money.py: VAT rounds once per rate, halves up (SHOP-412).
    - coupons.py: valid through last day; best code only; 40-euro cap.
    - shipping.py, orders.py: 180 g box counted; free in Germany from 59 euros after discount.
    - inventory.py, orders.py: check all lines before reserving; release on declined card.
    - payments/refunds.py: refunds the discounted price; `line["returned"]` blocks repeats; partial refunds use running totals (order 8019 was refunded twice).
    - money.py: `format_cents` handles negatives (receipt discount).
    - cart.py: limit of 20 counts what is already in the cart.
    - reports.py: revenue net of refunds; empty week averages 0; new `by_country`.
    - settings.py: MAX_DISCOUNT, FREE_SHIPPING_FROM, VERSION 1.9.0.
    - /teashop/CHANGELOG.md: 1.9.0 entry, ticket on the VAT fix.

    **Current task**
    "Before I merge, read over everything that you changed once more."

    So far only grepped imports in shop/; nothing odd. Next: read each changed file and its tests, rerun the suite if anything changes (bug fixes start with a failing test), and report briefly.

    Points to check or raise (none told to the user yet):
    - Refund VAT rounds per line, order VAT per rate, so refunding several lines might exceed the payment by a cent (untested). Neither we nor the provider cap total refunds.
    - Orders refunded before this release lack `returned`, so could be refunded again.
    - `test_parts_add_up_to_what_was_paid` breaks the rule of literal expected amounts (should be 5939).
    - Changelog omits the empty-week crash; "limit of 20 per product applies to the whole cart" is ambiguous.
    - `average_order` is now net of refunds too.
    - data/orders.json has `cart`, not the `lines` that `best_sellers` needs.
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
    last pickup: 'no'
    refund fee: 'no'
    cup limit: partly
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
