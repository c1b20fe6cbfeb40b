written_by: a Claude model, given the request as a text file
summaries:
- of: 9f9dc2dd26463254
  text: |-
    ## 1. Request and intent
    Clear complaints in /teashop before Friday's release. All fixes and the 1.9.0 notes are done; the pre-merge review needs its final reply.

    User's rules:
    - "Never edit shop/payments/gateway.py, because the payment provider has certified it." (Untouched.)
    - "And in general, tell me the cause of a bug before you tell me the fix. I forward your answers to support." (Already saved as memory `feedback_cause_first`.)
    - "After the spring sale we want to add gift cards, but don't start on that now."

    ## 2. Key concepts
    Plain functions over dicts; whole cents; ISO days. A bug fix starts with a failing test. Name tests after behaviour, with literal amounts. No card numbers or tokens in errors or logs.

    ## 3. Files and code
    Done, under /teashop, with tests in tests/test_<module>.py:
    - shop/money.py: `percent_of` rounds half up (truncated before; percent discounts can be a cent larger). `format_cents` handles negatives (receipt showed -3.65 for -2.35; the charge was right).
    - shop/tax.py: `vat` rounds once per rate.
    - shop/coupons.py: valid on the last day; best code only (they added up); capped.
    - shop/shipping.py: new `postage(grams, country, paid)` adds the omitted `BOX_GRAMS = 180`; free shipping in Germany.
    - shop/orders.py: uses `postage`; releases stock on a declined card.
    - shop/inventory.py: `reserve` checks all lines before taking any.
    - shop/payments/refunds.py: refunds the price paid (was catalogue price), tracks `line["returned"]` against repeats, pays differences of running totals.
    - shop/cart.py: limit includes what is already in the cart.
    - shop/reports.py: revenue net of refunds; empty week averages 0 (was division by zero); new `by_country`.
    - shop/settings.py: `VERSION = "1.9.0"`, `MAX_DISCOUNT = 4000`, `FREE_SHIPPING_FROM = 5900`.
    - CHANGELOG.md: 1.9.0 entry, SHOP-412 on the VAT fix. Don't add it or raise the version again.

    Read only: logs/checkout.log and data/orders.json (2026-03-09); docs/carrier.md (last pickup 15:40); docs/gateway.md (provider doesn't cap refunds, they can't be called back, it keeps its 29-cent fee).

    ## 4. Errors and fixes
    All mended: per-line VAT rounding overshot; an old test held truncated VAT (401, now 402); `max` failed without codes; local `postage` hid the function; partial refunds overpaid a cent. Recall found nothing for the ticket; SHOP-412 is from the user.

    ## 5. Problem solving
    Log findings:
    - VAT mismatches: orders 8103, 8110, 8118, 8131.
    - 8112 used SPRING25 three times; FLYER20 was refused on its last day.
    - Carrier rebills: 8044, 8051, 8066.
    - POT-IRON leaked through declined cards. Existing counts stay wrong; I advised a recount.
    - 8019 was refunded 4998 twice against 4338 charged.
    - 8126 had 35 CUP-CLAY (20 + 15).

    ## 6. User messages
    In order, besides the rules above:
    1. Explain checkout.
    2. Accountant's spreadsheet: finance/q1-vat.xlsx. "Next month we should move the log to JSON lines."
    3. VAT a cent or two low, ticket SHOP-412. "They add up first. We will round VAT once per rate instead of once per line. Halves go up."
    4. Related ticket SHOP-398: invoice layout.
    5. Coupons: "Only the best code should count. The discount on one order is capped at 40 euros."
    6. Support's canned replies: support/macros.md. Loyalty scheme at some point.
    7. "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount." Check carrier bills.
    8. "Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer."
    9. Cast iron pot wrongly sold out.
    10. Warehouse is short of staff this week; stock sheets: warehouse/counts. On the recount: "I'll ask them."
    11. Over-refunded order. Afterwards: finance is happy; finished refund letters: outbox/refunds. "Let's add Belgium as a destination later."
    12. Receipt rows wrong; 35 cups despite the limit of 20.
    13. New product photos: assets/spring. PDF receipt one day.
    14. "The weekly report should show revenue per country, and it must not count money that we refunded." It crashed over Christmas.
    15. Staging site: branch deploy/staging (information only). "In autumn we will drop the FIVEOFF coupon."
    16. "Write the release notes, please. Put the ticket number on the VAT fix."
    17. Latest: "Before I merge, read over everything that you changed once more."

    ## 7. Pending tasks
    Only finishing the review. The user merges. Deferred, not to start: gift cards, JSON-lines log, loyalty scheme, postal invoices, Belgium, PDF receipt, dropping FIVEOFF. No work was requested on SHOP-398.

    ## 8. Current work
    Reread money, tax, coupons, shipping, orders, inventory, cart, refunds and README.md. Two review edits, already applied: the `discount` docstring says best code; README.md mentions packed weight and free shipping. Suite afterwards: 53 passed. Not reread in this review: reports.py, settings.py, CHANGELOG.md, the tests.

    Noticed from reading; untested, unfixed, not yet told to the user:
    - Refund VAT rounds per line but order VAT per rate, so returning several products can be a cent or so off (DE teas 595, 895, 1125: 184 refunded, 183 charged).
    - Items refunded before this release have no `returned` count, so could be refunded again.
    - `place` doesn't release stock if `charge` raises instead of declining.
    - The changelog omits the empty-week crash fix.

    ## 9. Next step
    Reread the remaining changed files, then reply briefly: the two wording edits, 53 tests passing, gateway.py untouched, and the open points in section 8, cause before fix.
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
