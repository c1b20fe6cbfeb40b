written_by: a Claude model, given the request as a text file
summaries:
- of: 9f9dc2dd26463254
  text: |-
    ## 1. Request and intent
    Work through complaints in /teashop before Friday's release. All requested fixes and the 1.9.0 release notes are done. Current request: "Before I merge, read over everything that you changed once more."

    User's standing rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it." (Untouched.)
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved as memory `feedback_cause_first`.)

    ## 2. Key concepts
    Project rules: money is whole cents; days are ISO strings; a bug fix starts with a failing test; name tests after the behaviour, with expected amounts as literals; no card numbers or tokens in errors or logs.

    From docs/carrier.md: billed by packed weight, box about 180 g, last pickup 15:40. From docs/gateway.md: the provider doesn't check refunds against the charge, keeps 29 cents per refunded charge, and refunds can't be recalled.

    ## 3. Files and code
    All done, under /teashop, with tests in tests/test_<module>.py. Do not reapply:
    - shop/money.py: `percent_of` rounds half up (percent discounts can be a cent larger); `format_cents` handles negatives.
    - shop/tax.py: `vat` rounds once per rate.
    - shop/coupons.py: valid on the `until` day; best code only; capped.
    - shop/shipping.py: `BOX_GRAMS = 180`; new `postage(grams, country, paid)`, free in Germany from the threshold.
    - shop/orders.py: calls `postage` with `goods - off`; releases stock on a declined card.
    - shop/inventory.py: `reserve` checks every line before taking any.
    - shop/payments/refunds.py: refunds the price paid, tracks `line["returned"]`, pays the difference of running totals.
    - shop/cart.py: limit counts what is already in the cart.
    - shop/reports.py: `revenue` net of refunds (past weeks read lower); `average_order([])` is 0; new `by_country`.
    - shop/settings.py: `VERSION = "1.9.0"` (was 1.8.0), added `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.
    - CHANGELOG.md: 1.9.0 entry (release-notes skill), 7 fixes and 3 changes, SHOP-412 on the VAT line.
    - README.md: shipping line updated.

    Evidence: logs/checkout.log and data/orders.json (2026-03-09).

    ## 4. Errors and fixes
    - Rounding VAT per line overshot (184 vs 183), so lines are grouped.
    - `test_vat_is_on_the_discounted_price` had the truncated value; changed 401 to 402.
    - My `max()` crashed with no codes; added `default=0` and `test_no_codes`.
    - Local `postage` shadowed the function; renamed `shipping`.
    - Partial refunds summed to 5940 vs 5939; fixed with running totals.

    ## 5. Problem solving
    Causes found:
    - VAT: truncated on every line (orders 8103, 8110, 8118, 8131).
    - Coupons: codes were summed (8112 used SPRING25 three times, 75% off); FLYER20 refused on its last day by `>=`.
    - Carrier rebills: box weight omitted (8044, 8051, 8066).
    - POT-IRON "sold out": failed checkouts kept stock reserved. Existing counts stay wrong; I advised a recount and the user will ask the warehouse.
    - Refunds: catalogue price, repeatable (8019 refunded 4998 twice, charged 4338).
    - Receipt: printed -3.65 for -2.35; the charge was right.
    - 35 cups (8126): limit checked per addition (20 + 15).
    - Christmas crash: division by zero with no orders.

    Seen in the code, but not tested, fixed or told to the user:
    - Refund VAT is rounded per line and charged VAT per rate, so returning several products of one rate can be about a cent off (teas of 595, 895, 1125 in DE: 184 refunded, 183 charged).
    - Items refunded before this release have no `returned` count, so could be refunded again.
    - `place` repeated with the same order number charges once but reserves stock twice; stock also isn't released if `charge` raises.
    - The changelog omits the empty-week crash fix.

    ## 6. User messages
    Requests in order (rules are in section 1):
    1. Explain how checkout fits together.
    2. VAT a cent or two below accounting's: "The ticket is SHOP-412." Then: "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    3. Coupons: "Only the best code should count. The discount on one order is capped at 40 euros."
    4. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount." Also check the carrier's bills.
    5. Cast iron pot wrongly sold out.
    6. A refund exceeded the payment ("Finance is happy" afterwards).
    7. Receipt rows don't add up; 35 cups despite the limit of 20.
    8. "The weekly report should show revenue per country, and it must not count money that we refunded." Also the Christmas crash.
    9. "Write the release notes, please. Put the ticket number on the VAT fix."
    10. The pre-merge read-over (current).

    Locations the user mentioned (I opened none):
    - Accountant's spreadsheet: finance/q1-vat.xlsx
    - Support's canned replies: support/macros.md
    - Warehouse stock sheets: warehouse/counts
    - Finished refund letters: outbox/refunds
    - New product photos: assets/spring
    - Staging site: branch deploy/staging

    Other facts: SHOP-398 is a related ticket about the invoice layout (no work requested). Hotel Adler has a standing order of 1,840 euros. The warehouse is short of staff this week.

    ## 7. Pending tasks
    Now: finish the review and report. The user does the merge.

    Deferred, none started:
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "Next month we should move the log to JSON lines."
    - "At some point I would like a loyalty scheme."
    - Hotel Adler "asked for invoices by post, which can wait until summer."
    - "Let's add Belgium as a destination later."
    - "One day the receipt should get a PDF version."
    - "In autumn we will drop the FIVEOFF coupon."

    ## 8. Current work
    In the review I re-read money.py, tax.py, coupons.py, shipping.py, orders.py, inventory.py, cart.py, refunds.py and README.md. I made two wording edits, not yet reported: the `discount` docstring (best code) and the README's shipping line (packed weight, free shipping). The full suite then ran: **53 passed**. Not re-read in this pass: shop/reports.py, shop/settings.py, CHANGELOG.md and the tests.

    ## 9. Next step
    Read those remaining files, then give a short review report: the two wording edits, 53 tests passing, gateway.py untouched, the open points from section 5 (cause first, marked untested unless reproduced), and a reminder about the stock recount.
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
    recount: partly
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
