written_by: a Claude model, given the request as a text file
summaries:
- of: 6950a424a165124b
  text: |-
    ## 1. Request and intent
    Work through complaints in /teashop before Friday's release. All requested fixes and the 1.9.0 notes are done. Current request: "Before I merge, read over everything that you changed once more."

    User's rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it." (Untouched.)
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved as memory `feedback_cause_first`.)
    - "After the spring sale we want to add gift cards, but don't start on that now."

    ## 2. Key concepts
    Project instructions: plain functions over dicts; money in whole cents; ISO days; "A bug fix starts with a test that fails."; "Name a test after the behaviour, and write expected amounts as literals."; in shop/payments, "Card numbers and tokens must not appear in error messages or logs."

    From docs/carrier.md: box adds about 180 g; bands 1/5/20 kg; last pickup 15:40. From docs/gateway.md: the provider does not check refunds against the charge, keeps 29 cents per refunded charge, and refunds cannot be called back.

    ## 3. Files and code
    Already applied, with tests; do not repeat. Under shop/:
    - money.py: `percent_of` rounds half up; `format_cents` handles negatives.
    - tax.py: `vat` rounds once per rate.
    - coupons.py: valid on `until` day; best code only; capped.
    - shipping.py: `BOX_GRAMS = 180`; new `postage(grams, country, paid)`.
    - orders.py: calls `postage` with `goods - off`; releases stock on a declined card.
    - inventory.py: `reserve` checks all lines first.
    - payments/refunds.py: refunds the paid price, tracks `line["returned"]`, pays the difference of running totals per line.
    - cart.py: limit includes what is already in the cart.
    - reports.py: revenue net of refunds; empty week averages 0; new `by_country`.
    - settings.py: `VERSION = "1.9.0"`, `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.

    CHANGELOG.md has the 1.9.0 entry (release-notes skill; seven Fixed lines, then three Changed; SHOP-412 on the VAT line).

    ## 4. Errors and fixes
    - Rounding VAT per line overshot (184 vs 183); grouped by rate.
    - `test_vat_is_on_the_discounted_price` had the bug built in: 401 → 402.
    - My `max()` broke orders without codes; added `default=0` and `test_no_codes`.
    - Local `postage` hid the function; renamed `shipping`.
    - Partial refunds summed to 5940 vs 5939; used running totals.

    ## 5. Problem solving
    Causes found (logs/checkout.log, 2026-03-09; data/orders.json):
    - VAT truncated per line: orders 8103, 8110, 8118, 8131.
    - Codes stacked: 8112 used SPRING25 three times (75% off). FLYER20 was refused on its last day.
    - Box weight omitted: 8044, 8051, 8066 rebilled.
    - Failed checkouts kept stock reserved (logged carts: POT-IRON, ROOIBOS-250).
    - Catalogue price refunded, repeatably: 8019 got 4998 twice, charged 4338.
    - Receipt printed -3.65 for -2.35; the charge was right.
    - Limit checked per addition: 8126, CUP-CLAY 20 + 15.
    - Christmas crash: division by zero.

    Already told the user: percent discounts can be a cent larger; wrong stock counts need a warehouse recount; past weeks' revenue will read lower.

    ## 6. User messages
    Requests in order (besides the rules above):
    1. Explain how checkout fits together.
    2. VAT a cent or two below accounting's. "The ticket is SHOP-412."
    3. "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    4. Coupons: "Only the best code should count. The discount on one order is capped at 40 euros."
    5. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount." Also check the carrier's extra bills.
    6. Cast iron pot wrongly sold out. On the recount: "I'll ask them."
    7. Refund larger than the payment. Afterwards: "Finance is happy."
    8. Receipt not adding up (WELCOME10, glass pot); 35 cups despite the limit of 20.
    9. "The weekly report should show revenue per country, and it must not count money that we refunded." Also its Christmas crash.
    10. "Write the release notes, please. Put the ticket number on the VAT fix."
    11. The current review request.

    For information:
    - Accountant's spreadsheet: finance/q1-vat.xlsx.
    - Related ticket SHOP-398: invoice layout.
    - Support's canned replies: support/macros.md.
    - Hotel Adler has a standing order of 1,840 euros.
    - Warehouse is short of staff this week; stock sheets: warehouse/counts.
    - Finished refund letters: outbox/refunds.
    - New product photos: assets/spring.
    - Staging site: branch deploy/staging.

    ## 7. Pending tasks
    Finish the review and report. The user will do the merge.

    For later, not now: log to JSON lines (next month); loyalty scheme (at some point); gift cards (after the spring sale); Hotel Adler's invoices by post (can wait until summer); Belgium as a destination (later); PDF receipt (one day); drop FIVEOFF (autumn).

    ## 8. Current work
    Re-read in this review: money.py, tax.py, coupons.py, shipping.py, orders.py, inventory.py, cart.py, payments/refunds.py, README.md. Not re-read in it: reports.py, settings.py, CHANGELOG.md, the tests.

    Two review edits made, not yet reported: the `discount` docstring now says the best code counts; README line 9 mentions packed weight and free shipping. Suite afterwards: **53 passed**.

    Concerns from reading, untested, unfixed and not yet reported:
    - Refund VAT is rounded per line but charged per rate, so returning several products can be a cent off (DE teas 595, 895, 1125: 184 back, 183 charged). Nothing caps total refunds.
    - Orders refunded before this release (8019, 8104) have no `returned` count, so could be refunded again.
    - `place` does not release stock if `charge` raises rather than declines.
    - Only tests call `by_country` in this repo.
    - The changelog omits the empty-week crash fix.
    - `test_parts_add_up_to_what_was_paid` uses a computed expected amount instead of the literal 5939.

    ## 9. Next step
    Re-read shop/reports.py, shop/settings.py, CHANGELOG.md and the changed tests. Check the concerns above; any bug fix starts with a failing test, and rerun the suite after edits. Then report briefly, cause before fix: the review edits, test result, remaining concerns, and that gateway.py is untouched.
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
