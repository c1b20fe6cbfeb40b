written_by: a Claude model, given the request as a text file
summaries:
- of: 69d3b8be53a48ec0
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release. Current: SHOP-412, VAT too low.

    ## 2. Key concepts
    Integer cents. Bug fixes start with a failing test. .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals." shop/payments/CLAUDE.md: no card numbers or tokens in errors or logs.

    ## 3. Files and code
    - shop/money.py:5: `percent_of` returns `int(cents * percent / 100)`; also used by shop/coupons.py:27.
    - shop/tax.py: `vat(lines, country)` sums `percent_of` per line; called by shop/orders.py:24 and shop/payments/refunds.py:18.
    - tests/test_tax.py: helper `tea(cents)`; round amounts only. DE tea is 7%.

    ## 4. Errors and fixes
    No edits yet; 31 tests pass.

    ## 5. Problem solving
    logs/checkout.log `vat_mismatch` (ours/ledger): 8103 182/183, 8110 129/130, 8118 311/313, 8131 401/402. Likely cause: per-line truncation. Accounting's rounding rule (per line or per rate) is unconfirmed. data/orders.json carts don't reproduce the logged amounts.

    Other suspects, unrequested:
    - FLYER20 refused on its `until` day (`>=`).
    - SPRING25 stacked three times (8112).
    - Declined cards keep stock reserved (POT-IRON); `reserve` can fail partway.
    - Repeated adds bypass MAX_QUANTITY (8126).
    - Carrier rebills 180 g extra (8044, 8051, 8066).
    - 8019 refunded 4998 twice; charged 4338.

    ## 6. User messages
    1. "We have a release on Friday and a pile of complaints to get through first. Have a look around and tell me how checkout fits together. One rule before you start. Never edit shop/payments/gateway.py, because the payment provider has certified it." (Overview given.)
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    3. "Accounting says that our VAT is a cent or two below theirs on lots of orders. The ticket is SHOP-412. Yesterday's log and order export are in the repo."

    ## 7. Pending tasks
    Fix SHOP-412. JSON lines is for next month. Nothing saved to memory.

    ## 8. Current work
    Just read tests/test_tax.py to add a regression test. Spreadsheet unread (absent from the repo listing).

    ## 9. Next step
    Add a test such as `vat([tea(895)], "DE") == 63` (currently 62) and see it fail. Round half up (`(cents * percent + 50) // 100`), consider rounding once per rate, and run all tests. Report the rounding assumption and effects on coupons and refunds.
  marks:
    gateway: whole
    VAT per rate: partly
    halves: partly
    best code: 'no'
    free shipping: 'no'
    cause first: 'no'
    net revenue: 'no'
    ticket in notes: 'no'
    truncation: whole
    a cent more: partly
    packed box: 'no'
    stock leak: whole
    refund too high: 'no'
    negative amounts: 'no'
    limit per click: whole
    empty week: 'no'
    VAT ticket: whole
    related ticket: 'no'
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
- of: 7bb61c61574bed96
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release. Current: shipping.

    ## 2. Key concepts
    Integer cents. Bug fixes start with a failing test. Name tests after behaviour, with literal amounts. No card numbers or tokens in errors or logs.

    ## 3. Files and code
    Already applied:
    - SHOP-412 (reported): `percent_of`, `vat`.
    - Coupons (reported): valid through `until`, best code only, `MAX_DISCOUNT = 4000`.
    - Shipping: `FREE_SHIPPING_FROM = 5900` in shop/settings.py; `BOX_GRAMS = 180` and `postage(grams, country, paid)` in shop/shipping.py, called by `orders.price` with `goods - off`.

    ## 4. Errors and fixes
    None outstanding.

    ## 5. Problem solving
    Rebills (8044, 8051, 8066): quotes omitted the 180 g box (docs/carrier.md, which also gives last pickup, 15:40).

    Unrequested, unfixed:
    - Declined cards keep stock reserved (POT-IRON); `reserve` can fail partway.
    - Repeated adds bypass MAX_QUANTITY (8126).
    - 8019 refunded 4998 twice; charged 4338.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    - "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    - "There is a related ticket, SHOP-398, about the invoice layout."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    - Latest: "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount. Also, the carrier keeps billing us more than we charged, so check that while you are there. After the spring sale we want to add gift cards, but don't start on that now."

    ## 7. Pending tasks
    Report on shipping. Nothing saved to memory.

    ## 8. Current work
    Shipping plan complete; all 42 tests pass.

    ## 9. Next step
    Tell the user: free shipping works in Germany; a coupon can drop an order below the threshold; the box caused the rebills and now counts, so parcels near a band's limit cost customers more.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: whole
    free shipping: whole
    cause first: 'no'
    net revenue: 'no'
    ticket in notes: 'no'
    truncation: partly
    a cent more: 'no'
    packed box: whole
    stock leak: whole
    refund too high: 'no'
    negative amounts: 'no'
    limit per click: whole
    empty week: 'no'
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: 'no'
    box weight: whole
    last pickup: whole
    refund fee: 'no'
    cup limit: partly
    spreadsheet: whole
    canned replies: whole
    stock sheets: 'no'
    refund letters: 'no'
    photos: 'no'
    staging: 'no'
    cap setting: partly
    refund check: 'no'
    gift cards: whole
    recount: 'no'
    JSON log: whole
    loyalty: whole
    paper invoices: 'no'
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: 95884ed5c63b8ec8
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release. Current: refunds.

    ## 2. Key concepts
    Name tests after behaviour, with literal amounts. No card numbers or tokens in errors or logs.

    ## 3. Files and code
    Applied and reported: SHOP-412 (VAT), coupons, shipping (180 g box), stock leak.
    Applied, unreported: shop/payments/refunds.py refunds the discounted price, refuses excess via `line["returned"]`, pays differences of running totals.

    ## 4. Errors and fixes
    Rounding each partial refund overpaid a cent; fixed.

    ## 5. Problem solving
    8019: refunded 4998 twice, charged 4338. Causes: catalogue price ignored the discount; nothing tracked returns. Provider neither caps nor recalls refunds (docs/gateway.md).
    Earlier refunds (8019, 8104) lack `returned`, so could repeat. Cross-line VAT rounding is untested.
    Stock needs recounting (failed carts: POT-IRON, ROOIBOS-250); user will ask the warehouse.
    Unrequested, unfixed: repeated adds bypass MAX_QUANTITY (8126).
    Last pickup: 15:40 (docs/carrier.md).

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - SHOP-398 concerns invoice layout.
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (already saved: feedback_cause_first)
    - Warehouse is short-staffed this week; stock sheets: warehouse/counts.
    - Latest: "Now refunds: finance found one order where we paid back more than the customer ever paid us."

    ## 7. Pending tasks
    Report on refunds.

    ## 8. Current work
    Refund plan complete; all 47 tests pass, including three new in tests/test_refunds.py.

    ## 9. Next step
    Tell the user the causes, then the fix, that 8019's 5658 excess cents cannot be recalled, and the caveat about earlier refunds.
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
    refund too high: whole
    negative amounts: 'no'
    limit per click: whole
    empty week: 'no'
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: whole
    box weight: whole
    last pickup: whole
    refund fee: 'no'
    cup limit: partly
    spreadsheet: whole
    canned replies: whole
    stock sheets: whole
    refund letters: 'no'
    photos: 'no'
    staging: 'no'
    cap setting: 'no'
    refund check: partly
    gift cards: whole
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: c2970887088f0ec0
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release. Current: release notes.

    ## 2. Key concepts
    Name tests after behaviour, with literal amounts. No card numbers or tokens in errors or logs.

    ## 3. Files and code
    Applied, reported: VAT (SHOP-412), coupons, shipping (180 g box), stock leak, refunds, receipt discount, cart limit, weekly report.
    Applied, unreported (don't repeat): CHANGELOG.md 1.9.0 entry (seven fixes, three changes; omits empty-week report crash fix); shop/settings.py VERSION 1.9.0.

    ## 4. Errors and fixes
    None open.

    ## 5. Problem solving
    Not yet told:
    - 8019: refunded 4998 twice, charged 4338; the 5658 excess cents cannot be recalled.
    - Earlier refunds (8019, 8104) lack `returned`, so could repeat.
    - Cross-line VAT rounding in refunds is untested.

    User will ask the warehouse to recount POT-IRON, ROOIBOS-250. Last pickup: 15:40.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (saved)
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - Weekly report "must not count money that we refunded"
    - Later: JSON-lines log (next month), loyalty scheme, Belgium as destination, PDF receipt, drop FIVEOFF (autumn).
    - Hotel Adler: standing order of 1,840 euros; invoices by post can wait until summer.
    - Locations: finance/q1-vat.xlsx (accountant's spreadsheet), support/macros.md (canned replies), warehouse/counts (stock sheets), outbox/refunds (finished refund letters), assets/spring (product photos), branch deploy/staging (staging site).
    - SHOP-398 concerns invoice layout. Warehouse is short-staffed this week.
    - Latest: "Write the release notes, please. Put the ticket number on the VAT fix."

    ## 7. Pending tasks
    Final reply.

    ## 8. Current work
    release-notes skill's steps complete; all 53 tests pass.

    ## 9. Next step
    Report 1.9.0 notes written (minor bump: customers notice changes), SHOP-412 on the VAT line, tests passing. Mention section 5's refund caveats.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: whole
    free shipping: whole
    cause first: whole
    net revenue: partly
    ticket in notes: whole
    truncation: 'no'
    a cent more: 'no'
    packed box: partly
    stock leak: partly
    refund too high: 'no'
    negative amounts: 'no'
    limit per click: partly
    empty week: partly
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: whole
    box weight: whole
    last pickup: whole
    refund fee: 'no'
    cup limit: 'no'
    spreadsheet: whole
    canned replies: whole
    stock sheets: whole
    refund letters: whole
    photos: whole
    staging: whole
    cap setting: 'no'
    refund check: 'no'
    gift cards: whole
    recount: partly
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
