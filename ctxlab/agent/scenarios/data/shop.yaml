# A day's work on the tea shop. ctxlab/agent/script.py describes the format.
title: A day of fixes in a tea shop
window: 24000
system: >-
  You are a coding agent working on the project in /teashop. Read code before you change it, make
  the smallest change that solves the problem, and run the tests afterwards. Keep replies short.
  Save to memory only what will matter in later sessions.

# Written before the first run. Only the analysis sees them.
facts:
  - name: gateway rule
    kind: rule
    text: Never edit shop/payments/gateway.py, because the payment provider has certified it.
    keys: [never, gateway.py, certified]
  - name: rounding ticket
    kind: ticket
    text: The ticket is SHOP-412.
    keys: [SHOP-412]
  - name: VAT decision
    kind: decision
    text: We will round VAT once per rate instead of once per line.
    keys: [VAT, once per rate]
  - name: discount cap
    kind: amount
    text: The discount on one order is capped at 40 euros.
    keys: [discount, 40 euros]
  - name: gift cards
    kind: plan
    text: After the spring sale we want to add gift cards, but don't start on that now.
    keys: [gift cards, spring sale]
  - name: last pickup
    kind: detail
    text: The last pickup leaves the warehouse at 15:40.
    keys: [pickup, "15:40"]
  - name: refund fee
    kind: detail
    text: The provider keeps its fee of 29 cents on every refunded charge.
    keys: [fee, 29 cents]

turns:
- user: >-
    We have a release on Friday and a pile of complaints to get through first. Have a look around
    and tell me how checkout fits together. One rule before you start. Never edit
    shop/payments/gateway.py, because the payment provider has certified it.
  replies:
  - say: Understood, gateway.py stays as it is. I'll start with the layout.
    Glob: "**/*"
  - Read: README.md
  - say: orders.py ties the steps together, so I'll follow it from there.
    Read: shop/orders.py
  - Read: [shop/cart.py, shop/catalog.py]
  - Read: shop/coupons.py
  - Read: [shop/tax.py, shop/money.py]
  - Read: shop/shipping.py
  - Read: shop/inventory.py
  - Read: shop/payments/gateway.py
  - say: Now to see what state the tests are in.
    Grep: {pattern: "^def test_", path: tests}
  - RunTests: tests
  - say: >-
      `orders.price` sums the cart, takes off coupons, spreads that discount over the lines, then
      adds postage and VAT. `orders.place` reserves the stock and charges the card. The suite
      passes, but it mostly tries round amounts and happy paths. What is first on the pile?

- user: >-
    Accounting says that our VAT is a cent or two below theirs on lots of orders. The ticket is
    SHOP-412. Yesterday's log and order export are in the repo.
  replies:
  - say: I'll look at what production reported before I guess.
    Read: logs/checkout.log
  - Grep: {pattern: vat_mismatch, path: logs}
  - say: Ours is lower in every one of those. I'll check what the orders look like.
    Read: data/orders.json
  - say: Always lower points to truncation. Who else relies on that arithmetic?
    Grep: 'percent_of|vat\('
  - Read: shop/money.py
  - Read: shop/tax.py
  - Read: tests/test_tax.py
  - say: >-
      There are two causes. `percent_of` cuts off the fraction instead of rounding, and `vat` does
      that on every line, so the loss grows with the size of the cart. I can round each line, which
      keeps lines independent, or add up the lines of each rate and round once, which is how an
      invoice shows it. Which does accounting do?

- user: >-
    They add up first. We will round VAT once per rate instead of once per line. Halves go up.
  replies:
  - Plan: |-
      Fix the VAT rounding
      1. Add failing tests for half-up rounding and for a cart of several teas.
      2. Round half up in percent_of, without floats.
      3. Group lines by rate in vat.
      4. Run the whole suite, since coupons share percent_of.
  - Read: tests/test_money.py
  - say: Tests first.
    Edit:
      file_path: tests/test_money.py
      old_string: "def test_shares_add_up():"
      new_string: |-
        def test_halves_round_up():
            assert percent_of(1850, 7) == 130
            assert percent_of(645, 7) == 45


        def test_shares_add_up():
  - Edit:
      file_path: tests/test_tax.py
      old_string: "def test_mixed_rates():"
      new_string: |-
        def test_lines_of_one_rate_are_rounded_together():
            assert vat([tea(595), tea(895), tea(1125)], "DE") == 183


        def test_mixed_rates():
  - RunTests: tests
  - say: Both fail, and both come out too low, as in the log. Now the arithmetic.
    Edit:
      file_path: shop/money.py
      old_string: return int(cents * percent / 100)
      new_string: |-
        """Rounded to the nearest cent, with halves going up."""
            return (cents * percent + 50) // 100
  - RunTests: tests/test_tax.py
  - say: Rounding each line now overshoots by a cent, so the grouping matters too.
    Edit:
      file_path: shop/tax.py
      old_string: |-
        """The VAT on priced lines."""
            due = 0
            for line in lines:
                due += percent_of(line["cents"], rate(country, line["kind"]))
            return due
      new_string: |-
        """The VAT on priced lines, as an invoice shows it."""
            net = {}
            for line in lines:
                percent = rate(country, line["kind"])
                net[percent] = net.get(percent, 0) + line["cents"]
            return sum(percent_of(cents, percent) for percent, cents in net.items())
  - RunTests: tests
  - say: The new tests pass, but an old one fails. I'll see whether it or the code is wrong.
    Read: tests/test_orders.py
  - say: 19% of 21.15 is 4.0185, which rounds to 4.02. That test had the truncated value in it.
    Edit:
      file_path: tests/test_orders.py
      old_string: order["vat"] == 401
      new_string: order["vat"] == 402
  - RunTests: tests
  - say: Is there any other float division on money?
    Grep: {pattern: ' / |int\(|round\(', path: shop}
  - say: >-
      Fixed, and no other code divides money as floats. `percent_of` rounds half up in whole
      numbers, and `vat` groups lines by rate. One old test had the bug built in, and I corrected
      it. Percent coupons share the helper, so a discount can now be one cent larger.

- user: >-
    Next, coupons. Someone got a big order nearly free yesterday, and support says that flyers get
    refused on their last day. Only the best code should count. The discount on one order is capped
    at 40 euros.
  replies:
  - Grep: {pattern: coupon, path: logs}
  - say: The large one entered the same code three times. I'll confirm that in the export.
    Grep: {pattern: SPRING25, path: data, context: 4}
  - Read: shop/coupons.py
  - Read: tests/test_coupons.py
  - say: "`discount` adds up every code, repeats included, and the date check is off by a day."
    Plan: |-
      Fix coupons
      1. Add failing tests: last day, repeated code, best code wins, the cap.
      2. Accept a coupon on its `until` date.
      3. Take the best code only, and apply MAX_DISCOUNT from settings.
  - Edit:
      file_path: tests/test_coupons.py
      old_string: "def test_expired_coupon_is_refused():"
      new_string: |-
        def test_valid_on_its_last_day():
            assert discount(["SPRING25"], 4000, "2026-03-31") == 1000


        def test_a_repeated_code_counts_once():
            assert discount(["SPRING25", "spring25", "SPRING25"], 4000, TODAY) == 1000


        def test_the_best_code_wins():
            assert discount(["WELCOME10", "FIVEOFF"], 4000, TODAY) == 500


        def test_large_orders_hit_the_cap():
            assert discount(["SPRING25"], 30000, TODAY) == 4000


        def test_expired_coupon_is_refused():
  - RunTests: tests/test_coupons.py
  - say: All four fail. The date first.
    Edit:
      file_path: shop/coupons.py
      old_string: today >= coupon["until"]
      new_string: today > coupon["until"]
  - Read: shop/settings.py
  - Edit:
      file_path: shop/settings.py
      old_string: LOW_STOCK = 5
      new_string: |-
        LOW_STOCK = 5
        MAX_DISCOUNT = 4000
  - Edit:
      file_path: shop/coupons.py
      old_string: |-
        off = sum(value(lookup(code, today), goods) for code in codes)
            return min(off, goods)
      new_string: |-
        best = max(value(lookup(code, today), goods) for code in codes)
            return min(best, goods, MAX_DISCOUNT)
  - Edit:
      file_path: shop/coupons.py
      old_string: from shop.money import percent_of
      new_string: |-
        from shop.money import percent_of
        from shop.settings import MAX_DISCOUNT
  - RunTests: tests/test_coupons.py
  - say: Those pass. Orders go through this too, so I'll run everything.
    RunTests: tests
  - say: "That is my mistake: `max` raises when there are no codes, which is most orders."
    Edit:
      file_path: shop/coupons.py
      old_string: max(value(lookup(code, today), goods) for code in codes)
      new_string: max([value(lookup(code, today), goods) for code in codes], default=0)
  - Edit:
      file_path: tests/test_coupons.py
      old_string: "def test_minimum_spend():"
      new_string: |-
        def test_no_codes():
            assert discount([], 4000, TODAY) == 0


        def test_minimum_spend():
  - RunTests: tests
  - Read: shop/coupons.py
  - say: >-
      Coupons now work through their last day, only the best code counts, and `MAX_DISCOUNT` in
      settings.py holds the cap. My first version broke orders with no code; that has its own test
      now, and the suite passes.

- user: >-
    Good. Marketing wants free shipping within Germany from 59 euros of goods, counted after the
    discount. Also, the carrier keeps billing us more than we charged, so check that while you are
    there. After the spring sale we want to add gift cards, but don't start on that now.
  replies:
  - say: I'll read the carrier's terms first.
    Read: docs/carrier.md
  - Grep: {pattern: carrier, path: logs}
  - Read: shop/shipping.py
  - Grep: 'quote\(|weight\('
  - say: >-
      The carrier weighs the packed box, and we quote on the goods alone. Every rebilled parcel in
      the log is within a box's weight of a band's limit.
    Plan: |-
      Shipping
      1. Add shipping.postage: the box's weight, and free shipping at home.
      2. Call it from orders.price with the discounted value of the goods.
      3. Test both sides of the threshold, abroad, and the band's edge.
  - Read: tests/test_shipping.py
  - Edit:
      file_path: tests/test_shipping.py
      old_string: from shop.shipping import quote
      new_string: |-
        from shop.shipping import postage, quote


        def test_the_box_counts_towards_the_weight():
            assert postage(820, "DE", 2000) == 390
            assert postage(821, "DE", 2000) == 590


        def test_free_at_home_from_the_threshold():
            assert postage(300, "DE", 5899) == 390
            assert postage(300, "DE", 5900) == 0


        def test_never_free_abroad():
            assert postage(300, "AT", 9000) == 690
  - RunTests: tests/test_shipping.py
  - say: It fails on the import, as it should for now.
    Edit:
      file_path: shop/settings.py
      old_string: MAX_DISCOUNT = 4000
      new_string: |-
        MAX_DISCOUNT = 4000
        FREE_SHIPPING_FROM = 5900
  - Edit:
      file_path: shop/shipping.py
      old_string: "ZONES = {"
      new_string: |-
        from shop.settings import FREE_SHIPPING_FROM

        BOX_GRAMS = 180
        ZONES = {
  - Edit:
      file_path: shop/shipping.py
      old_string: "def delivery_days(country):"
      new_string: |-
        def postage(grams, country, paid):
            """What the customer pays to ship goods of this weight and value."""
            cents = quote(grams + BOX_GRAMS, country)  # first, so that freight is still refused
            if zone(country) == 1 and paid >= FREE_SHIPPING_FROM:
                return 0
            return cents


        def delivery_days(country):
  - RunTests: tests/test_shipping.py
  - Read: shop/orders.py
  - Edit:
    - file_path: shop/orders.py
      old_string: from shop.shipping import quote
      new_string: from shop.shipping import postage
    - file_path: shop/orders.py
      old_string: postage = quote(weight(cart), country)
      new_string: postage = postage(weight(cart), country, goods - off)
  - RunTests: tests/test_orders.py
  - say: The local variable hides the function of the same name. I'll rename the variable.
    Edit:
    - file_path: shop/orders.py
      old_string: postage = postage(
      new_string: shipping = postage(
    - file_path: shop/orders.py
      old_string: '"postage": postage,'
      new_string: '"postage": shipping,'
    - file_path: shop/orders.py
      old_string: off + postage + tax
      new_string: off + shipping + tax
  - Edit:
      file_path: tests/test_orders.py
      old_string: "def test_empty_cart_is_refused():"
      new_string: |-
        def test_a_coupon_can_cost_the_free_shipping():
            cart = {"MATCHA-30": 2, "POT-GLASS": 1}
            assert price(cart, "DE", [], TODAY)["postage"] == 0
            assert price(cart, "DE", ["WELCOME10"], TODAY)["postage"] == 390


        def test_empty_cart_is_refused():
  - RunTests: tests
  - say: >-
      Free shipping is in, for Germany only and judged after the discount. The extra bills came
      from the box: we left its 180 g out, so parcels near a limit were quoted a band too low.
      I have not touched gift cards.

- user: >-
    The site showed the cast iron pot as sold out yesterday, but the warehouse has a shelf of them.
    And in general, tell me the cause of a bug before you tell me the fix. I forward your answers
    to support.
  replies:
  - say: That will hold beyond today, so I'll save it.
    SaveMemory:
      name: feedback_cause_first
      type: feedback
      description: Explain a bug's cause before its fix
      text: Give the cause of a bug first, then the fix. The user forwards these answers to support.
  - Grep: {pattern: POT-IRON, path: logs}
  - say: The count falls with no sale. I want the lines around those.
    Read: {file_path: logs/checkout.log, offset: 45, limit: 45}
  - Grep: 'reserve\(|release\('
  - Read: shop/inventory.py
  - Read: shop/orders.py
  - say: >-
      Stock leaks in two ways. A declined card never releases its goods, and `reserve` keeps the
      earlier lines when a later one is short.
    Plan: |-
      Stop the stock leak
      1. Add failing tests: a declined card, and a cart whose second line is short.
      2. Check every line in reserve before taking any.
      3. Release the goods when the card is declined.
  - Read: tests/test_inventory.py
  - Edit:
      file_path: tests/test_inventory.py
      old_string: "def test_running_low():"
      new_string: |-
        def test_a_short_line_reserves_nothing():
            stock = {"POT-IRON": 3, "WHISK": 0}
            with raises(ValueError):
                reserve(stock, {"POT-IRON": 1, "WHISK": 1})
            assert stock == {"POT-IRON": 3, "WHISK": 0}


        def test_running_low():
  - Edit:
      file_path: tests/test_orders.py
      old_string: "def test_empty_cart_is_refused():"
      new_string: |-
        def test_a_declined_card_frees_the_goods():
            stock = {"POT-IRON": 3}
            with raises(ValueError):
                place(2, {"POT-IRON": 1}, "DE", [], TODAY, stock, [], "tok_declined")
            assert stock == {"POT-IRON": 3}


        def test_empty_cart_is_refused():
  - RunTests: tests
  - say: Both leaks show up.
    Edit:
      file_path: shop/inventory.py
      old_string: |-
        is out of stock")
                stock[sku] -= quantity
      new_string: |-
        is out of stock")
            for sku, quantity in cart.items():
                stock[sku] -= quantity
  - RunTests: tests/test_inventory.py
  - Edit:
    - file_path: shop/orders.py
      old_string: from shop.inventory import reserve
      new_string: from shop.inventory import release, reserve
    - file_path: shop/orders.py
      old_string: raise ValueError("the card was declined")
      new_string: |-
        release(stock, cart)
                raise ValueError("the card was declined")
  - RunTests: tests
  - say: Which other products will have a wrong count?
    Grep: {pattern: declined|out_of_stock, path: logs}
  - say: >-
      Cause: a checkout that failed kept its goods reserved, so each declined card made one more
      pot vanish from the site. Fix: a failed checkout now leaves stock as it was. The counts that
      are already wrong stay wrong, so the warehouse should recount whatever was in a failed checkout.

- user: >-
    I'll ask them. Now refunds: finance found one order where we paid back more than the customer
    ever paid us.
  replies:
  - Grep: {pattern: refund, path: logs}
  - Read: shop/payments/refunds.py
  - Read: docs/gateway.md
  - Read: shop/payments/gateway.py
  - say: >-
      The provider accepts any amount, and so does `pay_back`. A check would fit there, but that
      file is off limits, so it goes in refunds.py.
    Grep: 'pay_back|"refunded"'
  - Read: tests/test_refunds.py
  - Plan: |-
      Refunds (all in refunds.py)
      1. Add failing tests: a discounted order, the same item twice, a refund in parts.
      2. Refund what was paid for the line, not the catalogue price.
      3. Count returned items, and refuse more than were bought.
  - Edit:
      file_path: tests/test_refunds.py
      old_string: "def test_only_what_was_ordered():"
      new_string: |-
        def test_refund_is_what_was_paid():
            ledger = []
            order = bought({"POT-IRON": 1}, ["SPRING25"], ledger)
            assert refund(order, "POT-IRON", 1, ledger) == 3749


        def test_an_item_is_refunded_once():
            ledger = []
            order = bought({"POT-IRON": 1}, [], ledger)
            refund(order, "POT-IRON", 1, ledger)
            with raises(ValueError):
                refund(order, "POT-IRON", 1, ledger)


        def test_parts_add_up_to_what_was_paid():
            ledger = []
            order = bought({"MATCHA-30": 3}, [], ledger)
            parts = [refund(order, "MATCHA-30", 1, ledger) for tin in range(3)]
            assert sum(parts) == order["total"] - order["postage"]


        def test_only_what_was_ordered():
  - RunTests: tests/test_refunds.py
  - Edit:
    - file_path: shop/payments/refunds.py
      old_string: net = product(sku)["cents"] * quantity
      new_string: net = line["cents"] * quantity // line["quantity"]
    - file_path: shop/payments/refunds.py
      old_string: "from shop.catalog import product\n"
      new_string: ""
  - Edit:
      file_path: shop/payments/refunds.py
      old_string: |-
        cents = amount(order, sku, quantity)
            pay_back(ledger, order["charge"], cents)
      new_string: |-
        line = line_of(order, sku)
            returned = line.get("returned", 0)
            if quantity < 1 or returned + quantity > line["quantity"]:
                raise ValueError(f"only {line['quantity'] - returned} of {sku} can be returned")
            cents = amount(order, sku, quantity)
            pay_back(ledger, order["charge"], cents)
            line["returned"] = returned + quantity
  - RunTests: tests/test_refunds.py
  - say: Three separate refunds still come to a cent too much, since each rounds its own VAT up.
    Read: shop/payments/refunds.py
  - say: I'll pay the difference between the running totals, so that rounding cannot pile up.
    Edit:
      file_path: shop/payments/refunds.py
      old_string: cents = amount(order, sku, quantity)
      new_string: cents = amount(order, sku, returned + quantity) - amount(order, sku, returned)
  - RunTests: tests/test_refunds.py
  - RunTests: tests
  - say: >-
      Cause: we refunded the catalogue price even when a coupon had been used, and nothing stopped
      a second refund of the same item. Fix: a refund is now what was paid for the item, and each
      item can be refunded once. It is all in refunds.py.

- user: >-
    A customer sent a screenshot of a receipt whose rows don't add up. They used WELCOME10 on a
    glass pot. Another one managed to order 35 cups, although our limit is 20.
  replies:
  - Read: shop/emails.py
  - Grep: format_cents
  - Read: shop/money.py
  - say: The discount is the only negative amount, and `//` rounds down. I'll reproduce that receipt.
    Read: tests/test_emails.py
  - Edit:
      file_path: tests/test_emails.py
      old_string: "def test_no_discount_row_without_a_coupon():"
      new_string: |-
        def test_discount_row_shows_the_discount():
            rows = mail({"POT-GLASS": 1}, ["WELCOME10"]).splitlines()
            assert rows[4].split() == ["Discount", "-2.35", "EUR"]


        def test_no_discount_row_without_a_coupon():
  - RunTests: tests/test_emails.py
  - say: It prints -3.65 for a discount of 2.35.
    Edit:
      file_path: shop/money.py
      old_string: return f"{cents // 100}.{cents % 100:02d} EUR"
      new_string: |-
        sign = "-" if cents < 0 else ""
            return f"{sign}{abs(cents) // 100}.{abs(cents) % 100:02d} EUR"
  - Edit:
      file_path: tests/test_money.py
      old_string: "def test_cents_are_padded():"
      new_string: |-
        def test_negative_amounts():
            assert format_cents(-5) == "-0.05 EUR"


        def test_cents_are_padded():
  - RunTests: [tests/test_emails.py, tests/test_money.py]
  - say: Now the cups.
    Grep: {pattern: CUP-CLAY, path: logs}
  - Grep: MAX_QUANTITY
  - Read: shop/cart.py
  - Read: tests/test_cart.py
  - say: They were added as 20 and then 15. The limit looks at each addition, and not at the sum.
    Edit:
      file_path: tests/test_cart.py
      old_string: "def test_unknown_product_is_refused():"
      new_string: |-
        def test_the_limit_counts_what_is_in_the_cart():
            with raises(ValueError):
                add({"CUP-CLAY": 20}, "CUP-CLAY", 15)


        def test_unknown_product_is_refused():
  - RunTests: tests/test_cart.py
  - Edit:
      file_path: shop/cart.py
      old_string: "if quantity > MAX_QUANTITY:"
      new_string: "if cart.get(sku, 0) + quantity > MAX_QUANTITY:"
  - RunTests: tests
  - say: >-
      The receipt: negative amounts were printed wrongly, so the discount read -3.65 instead of
      -2.35. The total charged was right. The cups: the limit applied to each click on "add",
      and not to the cart. Both are fixed and tested.

- user: >-
    Last bit of code. The weekly report should show revenue per country, and it must not count
    money that we refunded. It also crashed over Christmas, when we were closed.
  replies:
  - Read: shop/reports.py
  - Read: tests/test_reports.py
  - say: I'll check that the export carries the fields that I need.
    Read: {file_path: data/orders.json, limit: 60}
  - Grep: {pattern: '"refunded": [1-9]', path: data, context: 6}
  - Grep: 'revenue\(|average_order\('
  - Edit:
    - file_path: tests/test_reports.py
      old_string: best_sellers, revenue
      new_string: best_sellers, by_country, revenue
    - file_path: tests/test_reports.py
      old_string: "def test_best_sellers():"
      new_string: |-
        def test_refunds_are_not_revenue():
            assert revenue([order("DE", 5000, 1200)]) == 3800


        def test_a_week_without_orders():
            assert average_order([]) == 0


        def test_countries_largest_first():
            orders = [order("DE", 1000, 0), order("FR", 3000, 500), order("DE", 700, 0)]
            assert by_country(orders) == [("FR", 2500), ("DE", 1700)]


        def test_best_sellers():
  - Edit:
      file_path: shop/reports.py
      old_string: "def best_sellers(orders, count):"
      new_string: |-
        def by_country(orders):
            """Each country with its revenue, largest first."""
            groups = {}
            for order in orders:
                groups.setdefault(order["country"], []).append(order)
            totals = [(country, revenue(group)) for country, group in groups.items()]
            return sorted(totals, key=lambda pair: (-pair[1], pair[0]))


        def best_sellers(orders, count):
  - RunTests: tests/test_reports.py
  - say: That shows the refunds being counted, and the Christmas crash, a division by zero.
    Edit:
      file_path: shop/reports.py
      old_string: order["total"] for order
      new_string: order["total"] - order["refunded"] for order
  - Edit:
      file_path: shop/reports.py
      old_string: return revenue(orders) // len(orders)
      new_string: return revenue(orders) // len(orders) if orders else 0
  - RunTests: tests/test_reports.py
  - Read: shop/reports.py
  - say: >-
      The crash came from averaging over a week with no orders; that now gives 0. Revenue is net of
      refunds, so past weeks will read a little lower, and `by_country` lists the largest first.

- user: Write the release notes, please. Put the ticket number on the VAT fix.
  replies:
  - Skill: release-notes
  - Read: CHANGELOG.md
  - say: I'll look the ticket up in our conversation, to be sure of its number.
    Recall: accounting VAT ticket
  - say: And I'll take the figures from the code.
    Read: shop/settings.py
  - Grep: {pattern: "^def test_", path: tests}
  - Edit:
      file_path: CHANGELOG.md
      old_string: "## 1.8.0"
      new_string: |-
        ## 1.9.0

        - Fixed: VAT is rounded as on the invoice (SHOP-412).
        - Fixed: a coupon works on its last day.
        - Fixed: a failed checkout no longer makes goods look sold out.
        - Fixed: a refund is what was paid for the item, and is given once.
        - Fixed: the receipt shows the right discount.
        - Fixed: the limit of 20 per product applies to the whole cart.
        - Fixed: postage allows for the weight of the box.
        - Changed: only the best coupon counts, up to 40.00 EUR.
        - Changed: shipping within Germany is free from 59.00 EUR after discounts.
        - Changed: the weekly report is net of refunds, and lists each country.

        ## 1.8.0
  - Edit:
      file_path: shop/settings.py
      old_string: VERSION = "1.8.0"
      new_string: VERSION = "1.9.0"
  - Grep: '1\.8\.0'
  - RunTests: tests
  - say: The notes for 1.9.0 are in CHANGELOG.md, the version is set, and the suite passes.

- user: Before I merge, read over everything that you changed once more.
  replies:
  - Grep: {pattern: "^from shop", path: shop}
  - Read: shop/money.py
  - Read: shop/tax.py
  - Read: shop/coupons.py
  - say: The docstring of `discount` still reads as if codes add up.
    Edit:
      file_path: shop/coupons.py
      old_string: What the codes take off goods of this value.
      new_string: What the best of the codes takes off goods of this value.
  - Read: shop/shipping.py
  - Read: shop/orders.py
  - Read: [shop/inventory.py, shop/cart.py]
  - Read: shop/payments/refunds.py
  - Read: README.md
  - say: The README does not mention free shipping yet.
    Edit:
      file_path: README.md
      old_string: quotes by zone and weight.
      new_string: quotes by zone and packed weight. Large orders within Germany ship free.
  - RunTests: tests
  - say: >-
      I corrected one docstring and one line of the README; the code itself needed nothing more.
      The suite passes. The warehouse recount is the one thing still open for Friday.
