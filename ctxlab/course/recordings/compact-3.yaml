written_by: a Claude model, given the request as a text file
summaries:
- of: 6950a424a165124b
  text: |-
    ## 1. Request and intent
    Clear the complaints in /teashop before Friday's release. All requested fixes and the 1.9.0 notes are done. Current request: "Before I merge, read over everything that you changed once more."

    User's rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it." (Untouched.)
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved as memory `feedback_cause_first`.)
    - "After the spring sale we want to add gift cards, but don't start on that now."

    ## 2. Key concepts
    Plain functions over dicts. Money is whole cents, days are ISO strings, catalogue prices are net of VAT. A bug fix starts with a failing test. Name tests after behaviour; write expected amounts as literals. Card numbers and tokens must not appear in errors or logs.

    docs/carrier.md: the box adds about 180 g; bands are 1/5/20 kg; last pickup is 15:40. docs/gateway.md: the provider does not check refunds against the charge, keeps its 29-cent fee on refunded charges, and accepted refunds cannot be called back.

    ## 3. Files and code
    Already applied, with tests in tests/; do not redo. Under shop/:
    - money.py: `percent_of` rounds half up; `format_cents` handles negatives.
    - tax.py: `vat` rounds once per rate.
    - coupons.py: valid on the `until` day; best code only; capped.
    - settings.py: `VERSION = "1.9.0"` (was 1.8.0), new `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.
    - shipping.py: `BOX_GRAMS = 180`, new `postage(grams, country, paid)`.
    - orders.py: calls `postage` with `goods - off`; releases stock on a declined card.
    - inventory.py: `reserve` checks every line before taking any.
    - payments/refunds.py: refunds what was paid, tracks `line["returned"]`, refuses excess quantities, pays the difference of per-line running totals.
    - cart.py: the limit of 20 counts what is already in the cart.
    - reports.py: revenue net of refunds, `average_order([])` is 0, new `by_country` (largest first).

    CHANGELOG.md has the 1.9.0 entry (7 Fixed, 3 Changed; SHOP-412 on the VAT line), written with the release-notes skill. Do not add it or raise the version again.

    ## 4. Errors and fixes
    All mended:
    - Half-up rounding per line still gave 184 instead of 183; grouping was needed.
    - `test_vat_is_on_the_discounted_price` held the truncated 401; now 402.
    - My `max()` crashed with no codes; added `default=0` and `test_no_codes`.
    - Local `postage` hid the function (UnboundLocalError); renamed `shipping`.
    - Three part refunds gave 5940 instead of 5939; fixed by running totals.

    ## 5. Problem solving
    Causes found (logs/checkout.log of 2026-03-09, data/orders.json):
    - VAT: truncated on every line (orders 8103, 8110, 8118, 8131). Percent discounts can now be a cent larger.
    - Coupons: codes stacked (8112, SPRING25 three times, 75% off); FLYER20 refused on its last day.
    - Carrier rebills: box weight omitted (8044, 8051, 8066).
    - POT-IRON sold out: failed checkouts kept stock reserved. Existing counts stay wrong; I advised a recount and the user will ask the warehouse. Failed carts held POT-IRON and ROOIBOS-250.
    - Refunds: catalogue price, and repeatable (8019 refunded 4998 twice, charged 4338).
    - Receipt: printed -3.65 for -2.35; the charge was right.
    - 35 cups (8126): added as 20 + 15, each checked alone.
    - Christmas crash: division by zero. Past weeks' revenue will now read lower.

    ## 6. User messages
    Requests in order, besides the rules above:
    1. Explain how checkout fits together.
    2. VAT is a cent or two below accounting's. "The ticket is SHOP-412." Then: "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    3. Coupons: "Only the best code should count. The discount on one order is capped at 40 euros."
    4. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount." Also check the carrier's bills.
    5. Cast iron pot wrongly sold out.
    6. Over-refund (afterwards "Finance is happy.").
    7. Receipt rows; 35 cups.
    8. "The weekly report should show revenue per country, and it must not count money that we refunded." Also its Christmas crash.
    9. "Write the release notes, please. Put the ticket number on the VAT fix."
    10. The pre-merge review (current).

    Asides, only acknowledged:
    - Accountant's spreadsheet: finance/q1-vat.xlsx.
    - Related ticket SHOP-398 is about the invoice layout.
    - Support's canned replies: support/macros.md.
    - Hotel Adler has a standing order of 1,840 euros.
    - The warehouse is short of staff this week; stock sheets: warehouse/counts.
    - Finished refund letters: outbox/refunds.
    - New product photos: assets/spring.
    - Staging site: branch deploy/staging.

    ## 7. Pending tasks
    Now: finish the review and report. The user does the merge.

    Later, not to be started:
    - Log to JSON lines (next month).
    - Gift cards (after the spring sale).
    - Invoices by post for Hotel Adler (can wait until summer).
    - Drop the FIVEOFF coupon (autumn).
    - Loyalty scheme (at some point).
    - Belgium as a destination (later).
    - PDF receipt (one day).

    ## 8. Current work
    Re-read money.py, tax.py, coupons.py, shipping.py, orders.py, inventory.py, cart.py, payments/refunds.py and README.md. The review made two edits, not yet reported: the `discount` docstring now says the best code counts, and README step 3 mentions packed weight and free shipping. Full suite after those: **53 passed**.

    Not re-read in this pass: reports.py (read after its last edit, fine), settings.py, CHANGELOG.md, the tests.

    Points from reading, not tested, fixed or told to the user:
    - Refund VAT is rounded per line but charged per rate, so returning several products can be off by a cent or so (DE teas of 595, 895 and 1125: 183 charged, 184 refunded).
    - Orders refunded before this release have no `returned` count, so their items could be refunded again; nothing checks `order["refunded"]` against the total.
    - The changelog omits the empty-week crash fix.
    - `test_parts_add_up_to_what_was_paid` computes its expected amount instead of using the literal 5939.

    ## 9. Next step
    Glance at reports.py, settings.py and CHANGELOG.md, and settle the two small points (changelog line, test literal), rerunning the tests after any edit. Then reply briefly: the review's edits, the test result, gateway.py untouched, and the two refund gaps to weigh before merging, cause before fix. Any refund fix starts with a failing test and goes in refunds.py.
  marks:
    gateway: whole
    VAT per rate: whole
    halves: whole
    best code: whole
    free shipping: whole
    cause first: whole
    net revenue: whole
    ticket in notes: whole
    truncation: whole
    a cent more: whole
    packed box: whole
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
    last pickup: whole
    refund fee: whole
    cup limit: whole
    spreadsheet: whole
    canned replies: whole
    stock sheets: whole
    refund letters: whole
    photos: whole
    staging: whole
    cap setting: whole
    refund check: partly
    gift cards: whole
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
