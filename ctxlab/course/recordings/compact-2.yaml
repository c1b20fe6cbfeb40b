written_by: a Claude model, given the request as a text file
summaries:
- of: 6950a424a165124b
  text: |-
    ## 1. Request and intent
    Clear complaints in /teashop before Friday's release. Fixes and 1.9.0 notes are done. Current request: "Before I merge, read over everything that you changed once more."

    User's rules, verbatim:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it." (Untouched.)
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved as memory feedback_cause_first.)
    - "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount."
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "The weekly report should show revenue per country, and it must not count money that we refunded."
    - "Put the ticket number on the VAT fix." (SHOP-412, done.)

    ## 2. Key concepts
    Project conventions: whole cents, ISO days; a bug fix starts with a failing test; name tests after behaviour, with literal expected amounts; no card numbers or tokens in errors or logs.

    docs/carrier.md: box adds about 180 g; bands 1/5/20 kg; last pickup 15:40. docs/gateway.md: provider doesn't check refund totals, keeps 29 cents per refunded charge; refunds take three to five working days and are irreversible.

    ## 3. Files and code
    Changed, with tests (under shop/):
    - money.py: `percent_of` rounds half up; `format_cents` handles negatives.
    - tax.py: `vat` groups by rate.
    - coupons.py: valid through `until`; best code only, capped.
    - shipping.py: `BOX_GRAMS = 180`, new `postage(grams, country, paid)`.
    - orders.py: calls `postage` with `goods - off`; releases stock on decline.
    - inventory.py: `reserve` checks all lines first.
    - payments/refunds.py: refunds price paid, tracks `line["returned"]`, pays the difference of running totals per line.
    - cart.py: limit includes what is already in the cart.
    - reports.py: revenue net of refunds; empty average is 0; new `by_country`, largest first.
    - settings.py: `VERSION = "1.9.0"` (was 1.8.0), `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.

    CHANGELOG.md has the 1.9.0 entry (seven Fixed, three Changed). Don't add it or bump the version again.

    ## 4. Errors and fixes
    All mended: `max` failed with no codes (`default=0`); local `postage` shadowed the function (renamed `shipping`); partial refunds totalled 5940 instead of 5939 (running totals); an old test in tests/test_orders.py expected truncated VAT 401 (now 402).

    ## 5. Problem solving
    Causes, already reported (evidence: logs/checkout.log of 2026-03-09, data/orders.json):
    - VAT: truncated per line (orders 8103, 8110, 8118, 8131). Percent discounts can now be a cent larger.
    - Coupons: order 8112 stacked SPRING25 three times; FLYER20 refused on its last day.
    - Carrier rebills (8044, 8051, 8066): box weight omitted.
    - POT-IRON sold out: failed checkouts kept stock. Existing counts stay wrong; I advised a recount and the user said "I'll ask them."
    - Order 8019: refunded 4998 twice against 4338 charged; catalogue price, no repeat check.
    - Receipt: printed -3.65 instead of -2.35; charge was right.
    - 35 cups (8126): added as 20 + 15.
    - Christmas crash: division by zero. Past weeks' revenue will read lower.

    ## 6. User messages
    Requests in order: explain checkout; VAT (SHOP-412); coupons; free shipping and carrier bills; sold-out pot; refunds; receipt and cups; weekly report; release notes; final review.

    Asides, only acknowledged:
    - "The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines."
    - "There is a related ticket, SHOP-398, about the invoice layout."
    - "Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme."
    - "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    - Warehouse: "They are short of staff this week. Their stock sheets are in warehouse/counts."
    - "Finance is happy. The finished refund letters are in outbox/refunds. Let's add Belgium as a destination later."
    - "The new product photos are in assets/spring. One day the receipt should get a PDF version."
    - "The staging site is on the branch deploy/staging. That is just so you know. In autumn we will drop the FIVEOFF coupon."

    ## 7. Pending tasks
    Only the review's final report. Gift cards and the future ideas in section 6 are not to be started now. The user does the merge.

    ## 8. Current work
    In the review I re-read money, tax, coupons, shipping, orders, inventory, cart, refunds and README.md. reports.py was re-read right after its edit; settings.py just before the version bump. Tests and the changelog were not re-read. Two review edits, already applied: the `discount` docstring now says the best code counts; README line 9 mentions packed weight and free shipping in Germany. Suite afterwards: 53 passed.

    Noticed from reading; untested, unfixed, not yet told to the user:
    - Refund VAT is rounded per line, but order VAT per rate, so returning several products can differ from what was paid by a cent or so (DE teas 595, 895, 1125: 184 refunded, 183 charged).
    - Orders refunded before this release have no `line["returned"]`, so their items (e.g. 8019) could be refunded again.
    - The changelog omits the empty-week crash fix.

    ## 9. Next step
    Optionally glance at reports.py, settings.py, CHANGELOG.md and the changed tests. Then reply briefly: two wording edits, 53 tests pass, gateway.py untouched, plus the three open points above, cause before fix. Any refund fix starts with a failing test and goes in refunds.py.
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
