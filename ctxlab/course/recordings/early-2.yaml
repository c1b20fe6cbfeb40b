written_by: a Claude model, given the request as a text file
summaries:
- of: 69d3b8be53a48ec0
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release. Current: SHOP-412, VAT too low.

    ## 2. Key concepts
    Whole cents; bug fixes start with a failing test. Test rule: "Name a test after the behaviour, and write expected amounts as literals."

    ## 3. Files and code
    - shop/money.py: `percent_of` returns `int(cents * percent / 100)`; also used by shop/coupons.py:27.
    - shop/tax.py: `vat(lines, country)` sums `percent_of` per line; called by shop/orders.py:24, shop/payments/refunds.py:18.
    - tests/test_tax.py: helper `tea(cents)`; round amounts only. DE tea is 7%.

    ## 4. Errors and fixes
    No edits yet; 31 tests pass.

    ## 5. Problem solving
    logs/checkout.log `vat_mismatch` (ours/ledger): 8103 182/183, 8110 129/130, 8118 311/313, 8131 401/402. Likely cause: per-line truncation. Accounting's rounding method is unconfirmed. data/orders.json carts don't reproduce these figures; skip rereading.

    Also noticed, not yet requested:
    - FLYER20 refused on its `until` day (`>=`).
    - Repeated coupons stack (8112).
    - Declined cards don't release stock (POT-IRON); `reserve` can partially deduct.
    - Carrier rebills 180 g extra (8044, 8051, 8066).
    - Repeated `cart.add` bypasses MAX_QUANTITY (8126).
    - 8019 refunded 4998 twice, charged 4338.

    ## 6. User messages
    1. "We have a release on Friday and a pile of complaints to get through first. Have a look around and tell me how checkout fits together. One rule before you start. Never edit shop/payments/gateway.py, because the payment provider has certified it." (Overview delivered.)
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines." (Spreadsheet absent from repo listing.)
    3. "Accounting says that our VAT is a cent or two below theirs on lots of orders. The ticket is SHOP-412. Yesterday's log and order export are in the repo."

    ## 7. Pending tasks
    Fix SHOP-412. JSON lines is for next month.

    ## 8. Current work
    Just read tests/test_tax.py to add regression tests.

    ## 9. Next step
    Add failing tests, e.g. `vat([tea(895)], "DE") == 63` (currently 62). Then round half up, `(cents * percent + 50) // 100`, considering coupons, refunds and rounding once per rate. Run all tests; report the rounding assumption.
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
- of: ec5a400231e548b9
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release.

    ## 2. Key concepts
    Whole cents; bug fixes start with a failing test. "Name a test after the behaviour, and write expected amounts as literals."

    ## 3. Files and code
    - shop/settings.py: `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.
    - shop/shipping.py: new `postage(grams, country, paid)` adds `BOX_GRAMS = 180`; shop/orders.py passes `goods - off`.

    ## 4. Errors and fixes
    Fixed: empty coupon list, shadowed `postage`, old VAT expectation (401→402).

    ## 5. Problem solving
    VAT and coupons: fixed, reported. Carrier rebills (8044, 8051, 8066): we omitted the box's weight; fixed.

    Noticed, unrequested:
    - Declined cards don't release stock (POT-IRON); `reserve` can partially deduct.
    - Repeated `cart.add` bypasses MAX_QUANTITY (8126).
    - 8019 refunded 4998 twice, charged 4338.

    ## 6. User messages
    Excerpts, in order:
    1. "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines." (Spreadsheet absent from repo.)
    3. VAT too low, SHOP-412 (logs/checkout.log, data/orders.json).
    4. "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    5. "There is a related ticket, SHOP-398, about the invoice layout."
    6. Flyers refused on last day. "Only the best code should count. The discount on one order is capped at 40 euros."
    7. "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    8. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount. Also, the carrier keeps billing us more than we charged, so check that while you are there. After the spring sale we want to add gift cards, but don't start on that now."

    ## 7. Pending tasks
    Report shipping. Not now: JSON lines, loyalty scheme, gift cards. SHOP-398 was only mentioned.

    ## 8. Current work
    Shipping edits and tests are complete; don't reapply. All 42 tests pass.

    ## 9. Next step
    Tell the user: free German shipping works (a coupon can drop an order below the threshold); quotes now include the 180 g box (docs/carrier.md), so parcels near a band's limit cost customers more.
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
    limit per click: whole
    empty week: 'no'
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: 'no'
    box weight: whole
    last pickup: 'no'
    refund fee: 'no'
    cup limit: partly
    spreadsheet: whole
    canned replies: whole
    stock sheets: 'no'
    refund letters: 'no'
    photos: 'no'
    staging: 'no'
    cap setting: whole
    refund check: 'no'
    gift cards: whole
    recount: 'no'
    JSON log: whole
    loyalty: whole
    paper invoices: 'no'
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: 130deb04f529e133
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release. Now: "finance found one order where we paid back more than the customer ever paid us."

    ## 2. Key concepts
    Whole cents; failing test first. "Name a test after the behaviour, and write expected amounts as literals." shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    shop/payments/refunds.py: refunds the discounted price, tracks `line["returned"]`, refuses excess quantities. Three new tests in tests/test_refunds.py.

    ## 4. Errors and fixes
    Partial refunds overpaid (5940 vs 5939); fixed using running totals.

    ## 5. Problem solving
    Fixed, reported: VAT, coupons, shipping (180 g box), stock leak (POT-IRON; user will ask warehouse to recount).

    Refund cause: catalogue price ignored discounts; nothing stopped repeats. Order 8019: charged 4338, refunded 4998 twice. Provider neither caps nor reverses refunds (docs/gateway.md).

    Unfixed: earlier refunds (8019, 8104) lack `returned`, so could repeat; repeated `cart.add` bypasses MAX_QUANTITY (8126).

    ## 6. User messages
    Excerpts, in order:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines." (Spreadsheet absent from repo.)
    - VAT, SHOP-412: "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    - "There is a related ticket, SHOP-398, about the invoice layout."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved: feedback_cause_first.)
    - Warehouse: "They are short of staff this week. Their stock sheets are in warehouse/counts."

    ## 7. Pending tasks
    Report refunds. Not now: JSON lines, loyalty scheme, gift cards, postal invoices, SHOP-398.

    ## 8. Current work
    Refund edits complete; don't reapply. All 47 tests pass.

    ## 9. Next step
    Report cause, then fix. Mention that 8019's 5658 cents beyond the charge aren't recovered, and the earlier-refunds gap.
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
    last pickup: 'no'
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
    recount: partly
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: 'no'
    PDF receipt: 'no'
    drop coupon: 'no'
- of: 29d6a5fc52244b02
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release. Now: "Write the release notes, please. Put the ticket number on the VAT fix."

    ## 2. Key concepts
    "Name a test after the behaviour, and write expected amounts as literals." "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    CHANGELOG.md: 1.9.0 added (seven fixes, three changes, SHOP-412 on VAT). shop/settings.py: VERSION 1.9.0.

    ## 4. Errors and fixes
    None outstanding.

    ## 5. Problem solving
    Fixed, reported: VAT, coupons, shipping, stock leak (POT-IRON; user will request recount), refunds, receipt discount, cart limit, weekly report (net of refunds, `by_country`, empty-week crash).

    Unfixed, unreported: earlier refunds (8019, 8104) lack `returned`, so could repeat. 8019's 5658 excess cents are unrecovered; provider can't reverse refunds.

    ## 6. User messages
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines." (Spreadsheet absent.)
    - "We will round VAT once per rate instead of once per line. Halves go up."
    - "There is a related ticket, SHOP-398, about the invoice layout."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    - "free shipping within Germany from 59 euros of goods, counted after the discount"
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    - "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Saved.)
    - Warehouse: "They are short of staff this week. Their stock sheets are in warehouse/counts."
    - "The finished refund letters are in outbox/refunds. Let's add Belgium as a destination later."
    - Weekly report "must not count money that we refunded."
    - "The new product photos are in assets/spring. One day the receipt should get a PDF version."
    - "The staging site is on the branch deploy/staging." "In autumn we will drop the FIVEOFF coupon."

    ## 7. Pending tasks
    Only the final reply; section 6's future ideas are deferred.

    ## 8. Current work
    release-notes skill completed; don't repeat the entry or version bump. All 53 tests pass.

    ## 9. Next step
    Report 1.9.0; mention section 5's unreported refund gaps.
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
    packed box: 'no'
    stock leak: partly
    refund too high: 'no'
    negative amounts: 'no'
    limit per click: partly
    empty week: partly
    VAT ticket: whole
    related ticket: whole
    discount cap: whole
    hotel order: whole
    box weight: 'no'
    last pickup: 'no'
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
