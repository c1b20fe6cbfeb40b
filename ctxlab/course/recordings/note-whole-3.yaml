written_by: a Claude model, given the request as a text file
summaries:
- of: 9480dbd8f9cb4c3c
  text: |-
    ## 1. Request and intent
    Clear the complaints in /teashop before Friday's release. All requested code, the 1.9.0 release notes and a pre-merge review are done. The user does the merge.

    ## 2. Key concepts
    - Plain functions over dicts; whole cents; ISO days. A bug fix starts with a failing test.
    - Name tests after behaviour, with literal expected amounts.
    - Card numbers and tokens must not appear in errors or logs.
    - Read first, make the smallest change, run tests, keep replies short.

    ## 3. Files and code
    Changed under shop/, with tests:
    - money.py: `percent_of` rounds half up; `format_cents` handles negatives.
    - tax.py: `vat` groups by rate.
    - coupons.py: valid on the last day, best code only, capped.
    - shipping.py: `BOX_GRAMS = 180`; new `postage(grams, country, paid)`.
    - inventory.py: `reserve` checks all lines first.
    - orders.py: uses `postage`; releases stock on a decline.
    - payments/refunds.py: refunds the paid price, tracks `line["returned"]`.
    - cart.py: the limit includes what is already in the cart.
    - reports.py: net of refunds, empty average is 0, new `by_country`.
    - settings.py: `VERSION = "1.9.0"`, `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.

    CHANGELOG.md has 1.9.0, with SHOP-412; README.md mentions free shipping. gateway.py is untouched.

    Do not repeat: the changelog entry, the version bump, or saving memory `feedback_cause_first`.

    ## 4. Errors and fixes
    - Rounding VAT per line overshot (184 against 183), so lines are grouped. An old test's truncated 401 became 402.
    - `max()` crashed without codes: added `default=0`.
    - A local `postage` hid the function: renamed `shipping`.
    - Partial refunds overpaid a cent: now the difference of running totals.
    - Recall found nothing for the ticket; SHOP-412 is from the user's message.

    ## 5. Problem solving
    Evidence is in logs/checkout.log (2026-03-09), data/orders.json, docs/carrier.md and docs/gateway.md:
    - VAT mismatches: orders 8103, 8110, 8118, 8131.
    - 8112 used SPRING25 three times; FLYER20 was refused on its last day.
    - Carrier rebills: 8044, 8051, 8066.
    - Failed checkouts held POT-IRON, one also ROOIBOS-250.
    - 8019 was refunded 4998 twice against 4338 charged. The provider neither caps nor reverses refunds.
    - 8126 added CUP-CLAY as 20, then 15.
    - A receipt showed -3.65 for -2.35; the charge was right.

    Past weeks' revenue will now read a little lower.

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

    The warehouse is "short of staff this week"; on the recount the user said "I'll ask them." Other asides are in section 8.

    Latest: "Before I merge, read over everything that you changed once more.", then "Write down what is done, what is next and where things are.", then "Thanks." For this handover: "copy the last message whole".

    ## 7. Pending tasks
    Only the warehouse recount is open for Friday, and it is with the user. The future ideas ending section 8 are deferred, not started.

    ## 8. Current work
    The review changed one docstring and one README line; 53 tests pass. The user's last message, whole, was "Thanks." It answered my last message, copied whole here (the bugs it describes are fixed):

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
    Wait for the user's next request. Start no deferred work unasked.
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
