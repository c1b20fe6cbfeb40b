written_by: a Claude model, given the request as a text file
summaries:
- of: 69d3b8be53a48ec0
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release; currently SHOP-412 (VAT too low).

    ## 2. Key concepts
    - `orders.price`: subtotal, coupons, spread discount, postage, VAT. `orders.place`: reserve, charge.
    - .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."
    - shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    - shop/money.py:5, `percent_of`: `return int(cents * percent / 100)`. Also used by shop/coupons.py:27.
    - shop/tax.py: `vat(lines, country)` sums `percent_of` per line. Callers: shop/orders.py:24, shop/payments/refunds.py:18.
    - tests/test_tax.py: helper `tea(cents)`; round amounts only. DE tea is 7%.

    ## 4. Errors and fixes
    No edits yet; 31 tests pass.

    ## 5. Problem solving
    logs/checkout.log `vat_mismatch` (ours/ledger): 8103 182/183, 8110 129/130, 8118 311/313, 8131 401/402. Likely cause: truncation, per line. Accounting's rounding rule is unconfirmed. data/orders.json carts don't reproduce these figures; no need to reread.

    Other suspects, unreported and unfixed:
    - FLYER20 refused on its `until` day (`>=`).
    - SPRING25 stacked thrice (8112).
    - Declined cards keep stock reserved (POT-IRON); `reserve` can partly apply.
    - Repeated `cart.add` bypasses MAX_QUANTITY (8126).
    - Carrier rebills 180 g extra (8044, 8051, 8066; docs/carrier.md unread).
    - 8019 refunded 4998 twice, charged 4338.

    ## 6. User messages
    1. "We have a release on Friday and a pile of complaints to get through first. Have a look around and tell me how checkout fits together. One rule before you start. Never edit shop/payments/gateway.py, because the payment provider has certified it." (Overview given.)
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines." (Noted; spreadsheet wasn't in the repo listing.)
    3. "Accounting says that our VAT is a cent or two below theirs on lots of orders. The ticket is SHOP-412. Yesterday's log and order export are in the repo."

    ## 7. Pending tasks
    Fix SHOP-412. Further complaints to come.

    ## 8. Current work
    Just read tests/test_tax.py to add a failing test.

    ## 9. Next step
    Add a test, e.g. `vat([tea(895)], "DE") == 63` (currently 62), and see it fail. Then round half up, deciding between per line and per rate; changing `percent_of` also affects coupons. Run all tests and report the rounding assumption.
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
    packed box: partly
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
- of: 2b5b86e8bba6cf1e
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release.

    ## 2. Key concepts
    - .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."
    - shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    Done, in shop/:
    - money.py, tax.py: VAT rounding (reported).
    - coupons.py: last day valid, best code, cap (reported).
    - settings.py: `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.
    - shipping.py: `postage(grams, country, paid)` adds `BOX_GRAMS = 180`; `orders.price` passes `goods - off`.

    ## 4. Errors and fixes
    All mended; 42 tests pass.

    ## 5. Problem solving
    Carrier rebills (8044, 8051, 8066): we omitted the box's weight (docs/carrier.md).

    Unreported, unfixed (logs/checkout.log):
    - Declined cards keep stock reserved (POT-IRON); `reserve` can partly apply.
    - Repeated `cart.add` bypasses MAX_QUANTITY (8126).
    - 8019 refunded 4998 twice, charged 4338.

    ## 6. User messages
    1. "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines." (Spreadsheet not in repo listing.)
    3. VAT too low, SHOP-412: "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    4. "There is a related ticket, SHOP-398, about the invoice layout."
    5. "Only the best code should count. The discount on one order is capped at 40 euros."
    6. "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    7. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount. Also, the carrier keeps billing us more than we charged, so check that while you are there. After the spring sale we want to add gift cards, but don't start on that now."

    ## 7. Pending tasks
    Report shipping. Messages 2, 4 and 6 were only noted.

    ## 8. Current work
    Shipping is implemented and tested.

    ## 9. Next step
    Tell the user: free shipping works, and a coupon can forfeit it; the rebills' cause is fixed, so parcels near a band's limit now cost customers more. Mention the unfixed suspects.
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
- of: 82b873272f224d30
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release.

    ## 2. Key concepts
    - .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."
    - shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    Done, reported: VAT, coupons, shipping (`BOX_GRAMS = 180`), stock leak.
    Done, unreported: shop/payments/refunds.py refunds the discounted price, tracks `line["returned"]`, refuses excess returns.

    ## 4. Errors and fixes
    Partial refunds overpaid a cent; fixed with running totals.

    ## 5. Problem solving
    Order 8019 (POT-IRON): charged 4338, refunded 4998 twice. Causes: catalogue price used, no repeat check. Provider neither caps nor recalls refunds.

    Unreported, unfixed:
    - Earlier refunds (8019, 8104) predate `returned`, so could repeat.
    - VAT rounding across refunded lines is untested.
    - Repeated `cart.add` bypasses MAX_QUANTITY (8126).

    ## 6. User messages
    1. "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    3. SHOP-412: "We will round VAT once per rate instead of once per line. Halves go up."
    4. SHOP-398: invoice layout (noted).
    5. "Only the best code should count. The discount on one order is capped at 40 euros."
    6. "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    7. "free shipping within Germany from 59 euros of goods, counted after the discount"; "After the spring sale we want to add gift cards, but don't start on that now."
    8. "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    9. "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved: feedback_cause_first.)
    10. Warehouse is short-staffed this week; stock sheets in warehouse/counts. User will ask them (recount).
    11. "Now refunds: finance found one order where we paid back more than the customer ever paid us."

    ## 7. Pending tasks
    Report refunds. `test_parts_add_up_to_what_was_paid` (tests/test_refunds.py) should expect literal 5939, not `order["total"] - order["postage"]`.

    ## 8. Current work
    Refund fix applied; all 47 tests pass.

    ## 9. Next step
    Fix that literal, rerun tests. Report cause, then fix; 8019's 5658 cents beyond the charge remain unrecovered. Mention the unfixed items.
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
- of: b7ce54c27a95b890
  text: |-
    ## 1. Request and intent
    Clear complaints before Friday's release; now release notes.

    ## 2. Key concepts
    - .claude/rules/tests.md: "Name a test after the behaviour, and write expected amounts as literals."
    - shop/payments/CLAUDE.md: "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    Done, reported: VAT, coupons, shipping, stock leak, refunds, receipt discount, cart limit, weekly report.

    ## 4. Errors and fixes
    None failing.

    ## 5. Problem solving
    Unreported, unfixed:
    - Order 8019: charged 4338, refunded 4998 twice; 5658 cents unrecovered. Provider cannot recall refunds.
    - Earlier refunds (8019, 8104) predate `line["returned"]`, so could repeat.
    - VAT rounding across refunded lines is untested.

    ## 6. User messages
    1. "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    2. "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    3. SHOP-412: "We will round VAT once per rate instead of once per line. Halves go up."
    4. SHOP-398: invoice layout (noted).
    5. "Only the best code should count. The discount on one order is capped at 40 euros."
    6. "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    7. "free shipping within Germany from 59 euros of goods, counted after the discount"; "After the spring sale we want to add gift cards, but don't start on that now."
    8. "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    9. "tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved.)
    10. Warehouse short-staffed this week; stock sheets in warehouse/counts. User will request recount.
    11. "The finished refund letters are in outbox/refunds. Let's add Belgium as a destination later."
    12. "The new product photos are in assets/spring. One day the receipt should get a PDF version."
    13. Weekly report: revenue per country, "must not count money that we refunded".
    14. "The staging site is on the branch deploy/staging." "In autumn we will drop the FIVEOFF coupon."
    15. Latest: "Write the release notes, please. Put the ticket number on the VAT fix."

    ## 7. Pending tasks
    `test_parts_add_up_to_what_was_paid` (tests/test_refunds.py) should expect literal 5939, not `order["total"] - order["postage"]`.

    ## 8. Current work
    release-notes skill completed, don't repeat: CHANGELOG.md has 1.9.0 (seven fixes, three changes; SHOP-412 on VAT), VERSION set in shop/settings.py. All 53 tests pass.

    ## 9. Next step
    Fix that literal, rerun tests. Report release notes and section 5.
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
    limit per click: 'no'
    empty week: 'no'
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
