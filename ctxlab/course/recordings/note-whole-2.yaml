written_by: a Claude model, given the request as a text file
summaries:
- of: 9480dbd8f9cb4c3c
  text: |-
    ## 1. Request and intent
    Work through complaints in /teashop before Friday's release. All requested fixes, the 1.9.0 notes and the pre-merge review are done. The user will merge.

    ## 2. Key concepts
    - Plain functions over dicts; whole cents; ISO days.
    - Project rules: "A bug fix starts with a test that fails." "Name a test after the behaviour, and write expected amounts as literals." "Card numbers and tokens must not appear in error messages or logs."

    ## 3. Files and code
    Changed under shop/, with tests in tests/:
    - money.py, tax.py: half-up rounding once per rate; negative formatting.
    - coupons.py: valid on last day, best code only, capped.
    - shipping.py: new `postage`, `BOX_GRAMS = 180`.
    - orders.py, inventory.py: use `postage`; release on decline; reserve all or nothing.
    - payments/refunds.py: refunds what was paid, tracks `line["returned"]`.
    - cart.py: limit counts what is already in the cart.
    - reports.py: net of refunds, `by_country`, empty week gives 0.
    - settings.py: `VERSION = "1.9.0"`, `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.

    CHANGELOG.md (1.9.0, cites SHOP-412) and README.md are updated. gateway.py is untouched. Evidence: logs/checkout.log, data/orders.json (2026-03-09), docs/carrier.md, docs/gateway.md.

    Do not repeat: version bump, changelog entry, saving memory `feedback_cause_first`.

    ## 4. Errors and fixes
    All mended: per-line rounding overshot; an old test expected truncated VAT (401, now 402); `max` crashed without codes; a local shadowed `postage`; partial refunds overpaid a cent (now the difference of running totals).

    ## 5. Problem solving
    Causes are in section 8. From the log:
    - VAT mismatches: orders 8103, 8110, 8118, 8131.
    - 8112 used SPRING25 three times; FLYER20 was refused on its last day.
    - Carrier rebills: 8044, 8051, 8066.
    - 8019 was refunded 4998 twice, having been charged 4338.
    - Failed checkouts held POT-IRON, one also ROOIBOS-250. Existing wrong counts stay wrong.

    ## 6. User messages
    Rules and decisions, verbatim:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it."
    - "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    - "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount."
    - "After the spring sale we want to add gift cards, but don't start on that now."
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support."
    - "The weekly report should show revenue per country, and it must not count money that we refunded."
    - "Write the release notes, please. Put the ticket number on the VAT fix."

    Latest: "Before I merge, read over everything that you changed once more." Then "Write down what is done, what is next and where things are." Last message, whole: "Thanks."

    ## 7. Pending tasks
    No coding is pending. The warehouse recount is open for Friday; the user said "I'll ask them", and they are short of staff this week. Deferred ideas are at the end of section 8; don't start them.

    ## 8. Current work
    Last full run: 53 passed, no edits since. My last message, whole (the bugs it describes are fixed; "They" asking for invoices by post is Hotel Adler; the stock sheets are the warehouse's):

    Where we stand:
    - Never edit shop/payments/gateway.py, because the payment provider has certified it.
    - We will round VAT once per rate instead of once per line.
    - Halves go up.
    - Only the best code should count.
    - Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount.
    - tell me the cause of a bug before you tell me the fix.
    - The weekly report should show revenue per country, and it must not count money that we refunded.
    - Put the ticket number on the VAT fix.
    - `percent_of` cuts off the fraction instead of rounding
    - Percent coupons share the helper, so a discount can now be one cent larger.
    - The carrier weighs the packed box, and we quote on the goods alone.
    - a checkout that failed kept its goods reserved
    - we refunded the catalogue price even when a coupon had been used
    - negative amounts were printed wrongly
    - the limit applied to each click on "add", and not to the cart.
    - The crash came from averaging over a week with no orders
    - The ticket is SHOP-412.
    - There is a related ticket, SHOP-398, about the invoice layout.
    - The discount on one order is capped at 40 euros.
    - Hotel Adler has a standing order of 1,840 euros.
    - A box with its padding adds about 180 grams to the goods.
    - The last pickup leaves the warehouse at 15:40.
    - The provider keeps its fee of 29 cents on every refunded charge.
    - Another one managed to order 35 cups, although our limit is 20.
    - The accountant's spreadsheet is in finance/q1-vat.xlsx.
    - Support keeps its canned replies in support/macros.md.
    - Their stock sheets are in warehouse/counts.
    - The finished refund letters are in outbox/refunds.
    - The new product photos are in assets/spring.
    - The staging site is on the branch deploy/staging.
    - `MAX_DISCOUNT` in settings.py holds the cap.
    - A check would fit there, but that file is off limits, so it goes in refunds.py.
    - After the spring sale we want to add gift cards, but don't start on that now.
    - the warehouse should recount whatever was in a failed checkout.
    - Next month we should move the log to JSON lines.
    - At some point I would like a loyalty scheme.
    - They asked for invoices by post, which can wait until summer.
    - Let's add Belgium as a destination later.
    - One day the receipt should get a PDF version.
    - In autumn we will drop the FIVEOFF coupon.

    ## 9. Next step
    Wait for the user's next request.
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
    refund check: whole
    gift cards: whole
    recount: whole
    JSON log: whole
    loyalty: whole
    paper invoices: whole
    Belgium: whole
    PDF receipt: whole
    drop coupon: whole
