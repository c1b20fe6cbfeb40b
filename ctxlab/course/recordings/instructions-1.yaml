written_by: a Claude model, given the request as a text file
summaries:
- of: 9f9dc2dd26463254
  text: |-
    ## 1. Request and intent
    Work through complaints in /teashop before Friday's release. All requested fixes and the 1.9.0 release notes are done. Current request: "Before I merge, read over everything that you changed once more."

    Standing rules from the user:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it." (Untouched.)
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved as memory feedback_cause_first.)
    - "After the spring sale we want to add gift cards, but don't start on that now."

    ## 2. Key concepts
    Plain functions over dicts. Money is whole cents; days are ISO strings. A bug fix starts with a failing test. Name tests after behaviour, with expected amounts as literals. No card numbers or tokens in errors or logs.

    ## 3. Files and code
    Done, under /teashop, with tests in tests/test_*.py:
    - shop/money.py: `percent_of` truncated, now rounds half up (percent coupons can be a cent larger). `format_cents` mishandled negatives (receipt showed -3.65 for -2.35; the charge was right), fixed.
    - shop/tax.py: `vat` rounded per line, now once per rate (SHOP-412).
    - shop/coupons.py: codes stacked (order 8112) and expired a day early. Now best code only, capped, valid on `until`.
    - shop/shipping.py: box weight was omitted, causing carrier rebills. New `postage(grams, country, paid)` adds `BOX_GRAMS = 180` and free shipping in Germany.
    - shop/orders.py, shop/inventory.py: failed checkouts kept stock reserved (POT-IRON). `place` now releases on decline; `reserve` checks all lines first. `price` calls `postage` with `goods - off`.
    - shop/payments/refunds.py: refunded catalogue price and allowed repeats (order 8019: 4998 twice, 4338 charged). Now refunds what was paid and tracks `line["returned"]`.
    - shop/cart.py: limit applied per addition, now to the product's total in the cart.
    - shop/reports.py: revenue net of refunds (past weeks read lower); empty week averages 0 instead of dividing by zero; new `by_country`, largest first.
    - shop/settings.py: `VERSION = "1.9.0"`, `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`; `MAX_QUANTITY = 20` unchanged.
    - CHANGELOG.md: 1.9.0 entry (7 fixes, 3 changes, SHOP-412 on the VAT line). Do not add it or bump the version again.

    Evidence: logs/checkout.log, data/orders.json, docs/carrier.md, docs/gateway.md.

    Locations the user mentioned (not opened; not in my initial file listing):
    - Accountant's spreadsheet: finance/q1-vat.xlsx
    - Support's canned replies: support/macros.md
    - Warehouse stock sheets: warehouse/counts
    - Finished refund letters: outbox/refunds
    - New product photos: assets/spring
    - Staging site: branch deploy/staging

    ## 4. Errors and fixes
    All mended:
    - Rounding each VAT line overshot; grouping was needed. An old test held the truncated 401, corrected to 402.
    - `max()` broke orders without codes: `default=0`.
    - Local `postage` shadowed the function: renamed `shipping`.
    - Partial refunds summed to 5940 instead of 5939: now pays the difference of running totals.
    - Recall found nothing for the ticket; SHOP-412 is confirmed by the user's own message.

    ## 5. Problem solving
    Already-wrong stock counts stay wrong. I advised recounting goods from failed checkouts (log shows POT-IRON, ROOIBOS-250); the user said "I'll ask them."

    Noticed from reading, not tested, fixed or yet reported:
    - Refunds round VAT per line, orders per rate, so returning several products can differ by a cent. DE, 1 MATCHA-30 + 2 OOLONG-50: VAT charged 287, refunded 130 + 158 = 288.
    - Items refunded before this release have no `returned` count, so could be refunded again.
    - `place` does not release stock if `charge` raises rather than declines.
    - `test_parts_add_up_to_what_was_paid` uses a computed expectation instead of the literal 5939.

    ## 6. User messages
    Besides the rules and locations above, in order:
    - Explain how checkout fits together (answered).
    - VAT a cent or two low: "The ticket is SHOP-412." "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    - "There is a related ticket, SHOP-398, about the invoice layout."
    - Coupons: "Only the best code should count. The discount on one order is capped at 40 euros."
    - "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount." Also check carrier bills.
    - "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    - Cast iron pot wrongly sold out. The warehouse is short of staff this week.
    - Over-refund; afterwards "Finance is happy."
    - Receipt rows not adding up; 35 cups despite the limit of 20.
    - "The weekly report should show revenue per country, and it must not count money that we refunded." Also its Christmas crash.
    - "Write the release notes, please. Put the ticket number on the VAT fix."
    - The pre-merge review (current).

    ## 7. Pending tasks
    Finish the review and report. The user does the merge.

    Later, not to start now: log to JSON lines (next month); gift cards (after the spring sale); Hotel Adler's postal invoices (summer); drop FIVEOFF (autumn); loyalty scheme, Belgium as a destination, PDF receipt (no dates).

    ## 8. Current work
    The review has re-read money.py, tax.py, coupons.py, shipping.py, orders.py, inventory.py, cart.py, refunds.py and README.md. Two edits, already applied and to be mentioned: the `discount` docstring now says the best code counts, and README.md line 9 mentions packed weight and free shipping. Full suite afterwards: 53 passed.

    Not re-read in this pass: shop/reports.py, shop/settings.py, CHANGELOG.md, the changed tests.

    ## 9. Next step
    Read those remaining files and check the points in section 5, especially the refund cent (failing test first for any fix, then the full suite). Then give a short review report: the two documentation edits, test result, gateway.py untouched, and any remaining issues, cause before fix.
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
    last pickup: 'no'
    refund fee: 'no'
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
