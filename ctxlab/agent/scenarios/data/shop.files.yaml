# The tea shop's code as the scenario finds it, bugs and all. Its tests also run under pytest.
CLAUDE.md: |
  # Tea shop

  The back end of a small web shop. Plain functions over dicts, no framework.

  @docs/conventions.md

docs/conventions.md: |
  - Money is a whole number of cents. Days are ISO strings, such as 2026-03-01.
  - A bug fix starts with a test that fails.

shop/payments/CLAUDE.md: |
  Card numbers and tokens must not appear in error messages or logs.

.claude/rules/tests.md: |
  ---
  paths: ["tests/**/*.py"]
  ---
  Name a test after the behaviour, and write expected amounts as literals.

.claude/skills/release-notes/SKILL.md: |
  ---
  name: release-notes
  description: Write the changelog entry for a release.
  ---
  1. Read CHANGELOG.md and follow the form of its newest entry.
  2. Raise the minor version if customers will notice a change, and otherwise the patch version.
  3. List fixes first, then changes. One line each, in words that support can paste into a reply.
  4. Set VERSION in shop/settings.py, and run the whole suite.

README.md: |
  # Tea shop

  Sells loose tea and teaware from one warehouse to five countries.

  ## How an order is made

  1. `cart` holds a quantity for each SKU, and prices it from `catalog`.
  2. `coupons` turns the customer's codes into one discount.
  3. `shipping` quotes by zone and weight.
  4. `tax` adds VAT. Tea is food and takes the reduced rate; teaware takes the standard one.
  5. `inventory` reserves the goods, and `payments.gateway` charges the card.
  6. `orders.place` ties these together, and `emails` writes the receipt.

  Refunds are in `payments.refunds`. `reports` feeds the weekly figures.

  ## Looking into a problem

  `logs/checkout.log` is yesterday's production log, and `data/orders.json` is an export of the
  same day's orders without names or addresses. The carrier's and the payment provider's terms are
  summarised in `docs/`.

CHANGELOG.md: |
  # Changelog

  ## 1.8.0

  - Fixed: the cart no longer accepts a quantity of zero.
  - Changed: we now ship to Ireland.

  ## 1.7.2

  - Fixed: coupon codes work in lower case.
  - Fixed: the receipt lists items in the order of the catalogue.

docs/carrier.md: |
  # Parcel carrier: what we agreed

  ## Zones

  Germany is zone 1. Austria, France and the Netherlands are zone 2. Ireland is zone 3. Islands
  count as their country, although they can take up to three days longer.

  ## Weight

  The carrier weighs every parcel at the depot and bills by that weight, not by our label.
  A box with its padding adds about 180 grams to the goods.
  There are three bands: up to 1 kg, up to 5 kg, and up to 20 kg.
  A parcel that is exactly on a limit belongs to the lower band.
  Anything heavier than the top band has to go as freight, which we do not offer.

  ## Collection

  The van comes once on each working day, to the side door of the warehouse.
  Labels have to be printed before the driver arrives, because the manifest is closed by then.
  The last pickup leaves the warehouse at 15:40.
  Parcels that miss it go on the next working day, and tracking starts only then.
  There is no collection on regional holidays, even if the destination is working.

  ## Damage and loss

  Teaware must be double boxed, or the carrier refuses the claim.
  A claim needs photographs of the outer box and of the label.
  A parcel counts as lost after twenty days without a scan.
  The carrier pays the cost of the goods to us, and not their retail price.

  ## Returns

  A parcel that nobody collects comes back after nine days, at our expense.
  Customers print their own return labels from the link in the receipt.

docs/gateway.md: |
  # Payment provider: what matters to us

  ## Charges

  A charge takes an amount in cents, a card token and an idempotency key.
  Sending the same key again returns the first charge, and moves no money.
  A declined card is an ordinary answer. The customer may try another card.

  ## Refunds

  A charge can be refunded in several parts.
  The provider does not check that the parts add up to no more than the charge.
  Whatever goes beyond it is simply taken from our balance.
  Refunds reach the customer in three to five working days.
  The provider keeps its fee of 29 cents on every refunded charge.
  A refund cannot be called back once it has been accepted.

  ## Disputes

  When a customer disputes a charge, the amount is held until the bank decides.
  We answer with the receipt and the carrier's proof of delivery.
  A charge that is in dispute should not be refunded as well, or we pay twice.

  ## Certification

  The provider reviews our client code once a year, and records its checksum.

shop/settings.py: |
  """Figures that the business decides."""

  VERSION = "1.8.0"
  SHOP_NAME = "The Tea Shop"
  MAX_QUANTITY = 20
  LOW_STOCK = 5

shop/money.py: |
  """Arithmetic on whole cents."""


  def percent_of(cents, percent):
      return int(cents * percent / 100)


  def spread(cents, weights):
      """Share an amount out in proportion to the weights. The shares add up to the amount."""
      whole = sum(weights)
      if whole == 0:
          return [0 for weight in weights]
      shares = [cents * weight // whole for weight in weights]
      for index in range(cents - sum(shares)):
          shares[index] += 1
      return shares


  def format_cents(cents):
      return f"{cents // 100}.{cents % 100:02d} EUR"

shop/catalog.py: |
  """What we sell. Prices are net of VAT."""

  PRODUCTS = {
      "ASSAM-100": {"name": "Assam, 100 g", "cents": 645, "grams": 110, "kind": "tea"},
      "EARL-100": {"name": "Earl Grey, 100 g", "cents": 595, "grams": 110, "kind": "tea"},
      "SENCHA-100": {"name": "Sencha, 100 g", "cents": 895, "grams": 110, "kind": "tea"},
      "OOLONG-50": {"name": "Oolong, 50 g", "cents": 1125, "grams": 60, "kind": "tea"},
      "MATCHA-30": {"name": "Matcha, 30 g", "cents": 1850, "grams": 70, "kind": "tea"},
      "ROOIBOS-250": {"name": "Rooibos, 250 g", "cents": 975, "grams": 270, "kind": "tea"},
      "POT-IRON": {"name": "Cast iron pot", "cents": 4200, "grams": 1650, "kind": "ware"},
      "POT-GLASS": {"name": "Glass pot", "cents": 2350, "grams": 480, "kind": "ware"},
      "CUP-CLAY": {"name": "Clay cup", "cents": 790, "grams": 205, "kind": "ware"},
      "WHISK": {"name": "Bamboo whisk", "cents": 1290, "grams": 40, "kind": "ware"},
  }


  def product(sku):
      if sku not in PRODUCTS:
          raise ValueError(f"unknown product {sku}")
      return PRODUCTS[sku]


  def search(words):
      """The SKUs whose name holds every word."""
      wanted = words.lower().split()
      return [
          sku
          for sku, item in PRODUCTS.items()
          if all(word in item["name"].lower() for word in wanted)
      ]

shop/cart.py: |
  """A cart is a dict of SKU to quantity."""

  from shop.catalog import product
  from shop.settings import MAX_QUANTITY


  def add(cart, sku, quantity):
      product(sku)
      if quantity < 1:
          raise ValueError("quantity must be at least 1")
      if quantity > MAX_QUANTITY:
          raise ValueError(f"at most {MAX_QUANTITY} of one product")
      cart[sku] = cart.get(sku, 0) + quantity
      return cart


  def remove(cart, sku):
      cart.pop(sku, None)
      return cart


  def lines(cart):
      """One priced line for each product."""
      priced = []
      for sku, quantity in cart.items():
          item = product(sku)
          priced.append(
              {
                  "sku": sku,
                  "name": item["name"],
                  "kind": item["kind"],
                  "quantity": quantity,
                  "cents": item["cents"] * quantity,
              }
          )
      return priced


  def subtotal(cart):
      return sum(line["cents"] for line in lines(cart))


  def weight(cart):
      return sum(product(sku)["grams"] * quantity for sku, quantity in cart.items())

shop/coupons.py: |
  """Discount codes. `until` is the date that is printed on the flyer."""

  from shop.money import percent_of

  COUPONS = {
      "WELCOME10": {"percent": 10, "minimum": 0, "until": "2026-12-31"},
      "SPRING25": {"percent": 25, "minimum": 3000, "until": "2026-03-31"},
      "FIVEOFF": {"cents": 500, "minimum": 2500, "until": "2026-06-30"},
      "FLYER20": {"percent": 20, "minimum": 2000, "until": "2026-03-09"},
      "WINTER15": {"percent": 15, "minimum": 0, "until": "2026-01-31"},
  }


  def lookup(code, today):
      coupon = COUPONS.get(code.strip().upper())
      if coupon is None:
          raise ValueError("unknown coupon")
      if today >= coupon["until"]:
          raise ValueError("coupon has expired")
      return coupon


  def value(coupon, goods):
      if goods < coupon["minimum"]:
          return 0
      if "percent" in coupon:
          return percent_of(goods, coupon["percent"])
      return coupon["cents"]


  def discount(codes, goods, today):
      """What the codes take off goods of this value."""
      off = sum(value(lookup(code, today), goods) for code in codes)
      return min(off, goods)

shop/tax.py: |
  """VAT, by the country that the parcel goes to."""

  from shop.money import percent_of

  RATES = {
      "DE": {"tea": 7, "ware": 19},
      "AT": {"tea": 10, "ware": 20},
      "FR": {"tea": 6, "ware": 20},
      "NL": {"tea": 9, "ware": 21},
      "IE": {"tea": 0, "ware": 23},
  }


  def rate(country, kind):
      if country not in RATES:
          raise ValueError(f"we do not sell to {country}")
      return RATES[country][kind]


  def vat(lines, country):
      """The VAT on priced lines."""
      due = 0
      for line in lines:
          due += percent_of(line["cents"], rate(country, line["kind"]))
      return due

shop/shipping.py: |
  """Postage, VAT included. The bands are the carrier's: see docs/carrier.md."""

  ZONES = {"DE": 1, "AT": 2, "FR": 2, "NL": 2, "IE": 3}

  # The heaviest parcel of each band in grams, and its price in each zone.
  BANDS = [
      (1000, {1: 390, 2: 690, 3: 990}),
      (5000, {1: 590, 2: 1090, 3: 1590}),
      (20000, {1: 990, 2: 1890, 3: 2790}),
  ]


  def zone(country):
      if country not in ZONES:
          raise ValueError(f"we do not ship to {country}")
      return ZONES[country]


  def quote(grams, country):
      for limit, prices in BANDS:
          if grams <= limit:
              return prices[zone(country)]
      raise ValueError("too heavy for a parcel")


  def delivery_days(country):
      return {1: 2, 2: 4, 3: 6}[zone(country)]

shop/inventory.py: |
  """Stock is a dict of SKU to the number that can still be sold."""

  from shop.settings import LOW_STOCK


  def available(stock, sku):
      return stock.get(sku, 0)


  def reserve(stock, cart):
      """Take a cart's goods out of stock."""
      for sku, quantity in cart.items():
          if available(stock, sku) < quantity:
              raise ValueError(f"{sku} is out of stock")
          stock[sku] -= quantity


  def release(stock, cart):
      """Put goods back."""
      for sku, quantity in cart.items():
          stock[sku] = available(stock, sku) + quantity


  def running_low(stock):
      return sorted(sku for sku, count in stock.items() if count <= LOW_STOCK)

shop/orders.py: |
  """Pricing and placing an order."""

  from shop.cart import lines, subtotal, weight
  from shop.coupons import discount
  from shop.inventory import reserve
  from shop.money import spread
  from shop.payments.gateway import charge
  from shop.shipping import quote
  from shop.tax import vat


  def price(cart, country, codes, today):
      """Everything that the customer sees before paying."""
      if not cart:
          raise ValueError("the cart is empty")
      goods = subtotal(cart)
      off = discount(codes, goods, today)
      priced = lines(cart)
      # VAT is due on what is paid, so each line carries its share of the discount.
      shares = spread(off, [line["cents"] for line in priced])
      for line, share in zip(priced, shares):
          line["cents"] -= share
      postage = quote(weight(cart), country)
      tax = vat(priced, country)
      return {
          "country": country,
          "day": today,
          "lines": priced,
          "goods": goods,
          "discount": off,
          "postage": postage,
          "vat": tax,
          "total": goods - off + postage + tax,
      }


  def place(number, cart, country, codes, today, stock, ledger, token):
      order = price(cart, country, codes, today)
      reserve(stock, cart)
      payment = charge(ledger, order["total"], token, f"order-{number}")
      if payment["status"] != "paid":
          raise ValueError("the card was declined")
      order.update(number=number, charge=payment["key"], refunded=0)
      return order

shop/payments/gateway.py: |
  """The payment provider's client. The ledger is a list of what was sent to them."""


  def find(ledger, key):
      for entry in ledger:
          if entry["key"] == key:
              return entry
      return None


  def charge(ledger, cents, token, key):
      earlier = find(ledger, key)
      if earlier is not None:
          return earlier
      if cents <= 0:
          raise ValueError("a charge must be positive")
      if token.startswith("tok_declined"):
          return {"key": key, "cents": 0, "status": "declined"}
      entry = {"key": key, "cents": cents, "status": "paid"}
      ledger.append(entry)
      return entry


  def pay_back(ledger, key, cents):
      if find(ledger, key) is None:
          raise ValueError("no such charge")
      entry = {"key": f"{key}-refund-{len(ledger)}", "cents": -cents, "status": "refunded"}
      ledger.append(entry)
      return entry


  def balance(ledger):
      return sum(entry["cents"] for entry in ledger)

shop/payments/refunds.py: |
  """Giving money back for returned goods. Postage is not refunded."""

  from shop.catalog import product
  from shop.payments.gateway import pay_back
  from shop.tax import vat


  def line_of(order, sku):
      for line in order["lines"]:
          if line["sku"] == sku:
              return line
      raise ValueError(f"{sku} is not in this order")


  def amount(order, sku, quantity):
      line = line_of(order, sku)
      net = product(sku)["cents"] * quantity
      return net + vat([{"cents": net, "kind": line["kind"]}], order["country"])


  def refund(order, sku, quantity, ledger):
      cents = amount(order, sku, quantity)
      pay_back(ledger, order["charge"], cents)
      order["refunded"] += cents
      return cents

shop/emails.py: |
  """The plain-text mails that customers get."""

  from shop.money import format_cents
  from shop.settings import SHOP_NAME
  from shop.shipping import delivery_days


  def row(label, cents):
      return f"{label:<28}{format_cents(cents):>12}"


  def receipt(order):
      rows = [f"Thank you for order {order['number']}.", ""]
      for line in order["lines"]:
          rows.append(f"{line['quantity']} x {line['name']}")
      rows.append(row("Goods", order["goods"]))
      if order["discount"]:
          rows.append(row("Discount", -order["discount"]))
      rows.append(row("Postage", order["postage"]))
      rows.append(row("VAT", order["vat"]))
      rows.append(row("Total", order["total"]))
      rows.append("")
      rows.append(f"Your parcel should arrive in {delivery_days(order['country'])} working days.")
      rows.append(SHOP_NAME)
      return "\n".join(rows)


  def refund_notice(order, cents):
      return f"We have refunded {format_cents(cents)} for order {order['number']}.\n{SHOP_NAME}"

shop/reports.py: |
  """The weekly figures."""


  def revenue(orders):
      return sum(order["total"] for order in orders)


  def average_order(orders):
      return revenue(orders) // len(orders)


  def best_sellers(orders, count):
      sold = {}
      for order in orders:
          for line in order["lines"]:
              sold[line["sku"]] = sold.get(line["sku"], 0) + line["quantity"]
      return sorted(sold, key=lambda sku: (-sold[sku], sku))[:count]

tests/test_money.py: |
  from shop.money import format_cents, percent_of, spread


  def test_percent_of_a_round_amount():
      assert percent_of(2000, 19) == 380


  def test_shares_add_up():
      assert spread(100, [1, 1, 1]) == [34, 33, 33]


  def test_nothing_to_spread_over():
      assert spread(100, [0, 0]) == [0, 0]


  def test_cents_are_padded():
      assert format_cents(1205) == "12.05 EUR"

tests/test_cart.py: |
  from pytest import raises

  from shop.cart import add, remove, subtotal, weight
  from shop.catalog import search


  def test_adding_twice_adds_up():
      assert add(add({}, "WHISK", 1), "WHISK", 2) == {"WHISK": 3}


  def test_unknown_product_is_refused():
      with raises(ValueError):
          add({}, "COFFEE", 1)


  def test_removing_what_is_not_there():
      assert remove({"WHISK": 1}, "POT-IRON") == {"WHISK": 1}


  def test_subtotal_and_weight():
      cart = {"ASSAM-100": 2, "CUP-CLAY": 1}
      assert subtotal(cart) == 2080
      assert weight(cart) == 425


  def test_search_ignores_case():
      assert search("POT glass") == ["POT-GLASS"]

tests/test_coupons.py: |
  from pytest import raises

  from shop.coupons import discount

  TODAY = "2026-03-10"


  def test_percent_coupon():
      assert discount(["welcome10"], 4000, TODAY) == 400


  def test_minimum_spend():
      assert discount(["FIVEOFF"], 2499, TODAY) == 0
      assert discount(["FIVEOFF"], 2500, TODAY) == 500


  def test_expired_coupon_is_refused():
      with raises(ValueError):
          discount(["WINTER15"], 4000, TODAY)

tests/test_tax.py: |
  from pytest import raises

  from shop.tax import rate, vat


  def tea(cents):
      return {"cents": cents, "kind": "tea"}


  def test_tea_takes_the_reduced_rate():
      assert vat([tea(1000)], "DE") == 70


  def test_mixed_rates():
      assert vat([tea(1000), {"cents": 1000, "kind": "ware"}], "NL") == 300


  def test_unknown_country_is_refused():
      with raises(ValueError):
          rate("US", "tea")

tests/test_shipping.py: |
  from pytest import raises

  from shop.shipping import quote


  def test_light_parcel_at_home():
      assert quote(300, "DE") == 390


  def test_a_limit_belongs_to_the_lower_band():
      assert quote(1000, "FR") == 690
      assert quote(1001, "FR") == 1090


  def test_freight_is_refused():
      with raises(ValueError):
          quote(25000, "DE")

tests/test_inventory.py: |
  from pytest import raises

  from shop.inventory import release, reserve, running_low


  def test_reserve_then_release():
      stock = {"WHISK": 4}
      reserve(stock, {"WHISK": 3})
      assert stock == {"WHISK": 1}
      release(stock, {"WHISK": 3})
      assert stock == {"WHISK": 4}


  def test_cannot_oversell():
      with raises(ValueError):
          reserve({"WHISK": 1}, {"WHISK": 2})


  def test_running_low():
      assert running_low({"WHISK": 5, "POT-IRON": 6}) == ["WHISK"]

tests/test_orders.py: |
  from pytest import raises

  from shop.orders import place, price

  TODAY = "2026-03-10"


  def test_total_of_a_small_order():
      order = price({"ASSAM-100": 1}, "DE", [], TODAY)
      assert order["total"] == 645 + 390 + 45


  def test_vat_is_on_the_discounted_price():
      order = price({"POT-GLASS": 1}, "DE", ["WELCOME10"], TODAY)
      assert order["vat"] == 401


  def test_empty_cart_is_refused():
      with raises(ValueError):
          price({}, "DE", [], TODAY)


  def test_placing_charges_the_card_and_takes_stock():
      stock, ledger = {"WHISK": 2}, []
      order = place(1, {"WHISK": 1}, "DE", [], TODAY, stock, ledger, "tok_ok")
      assert stock == {"WHISK": 1}
      assert ledger[0]["cents"] == order["total"]

tests/test_refunds.py: |
  from pytest import raises

  from shop.orders import place
  from shop.payments.refunds import refund


  def bought(cart, codes, ledger):
      return place(7, cart, "DE", codes, "2026-03-10", dict(cart), ledger, "tok_ok")


  def test_refund_includes_vat():
      ledger = []
      assert refund(bought({"POT-IRON": 1}, [], ledger), "POT-IRON", 1, ledger) == 4998


  def test_only_what_was_ordered():
      ledger = []
      with raises(ValueError):
          refund(bought({"POT-IRON": 1}, [], ledger), "WHISK", 1, ledger)

tests/test_emails.py: |
  from shop.emails import receipt
  from shop.orders import place


  def mail(cart, codes):
      return receipt(place(7, cart, "DE", codes, "2026-03-10", dict(cart), [], "tok_ok"))


  def test_receipt_names_the_goods():
      assert "2 x Assam, 100 g" in mail({"ASSAM-100": 2}, [])


  def test_no_discount_row_without_a_coupon():
      assert "Discount" not in mail({"ASSAM-100": 2}, [])

tests/test_reports.py: |
  from shop.reports import average_order, best_sellers, revenue


  def order(country, total, refunded):
      lines = [{"sku": "WHISK", "quantity": 1}, {"sku": "EARL-100", "quantity": 2}]
      return {"country": country, "total": total, "refunded": refunded, "lines": lines}


  def test_revenue_and_average():
      orders = [order("DE", 1000, 0), order("FR", 3000, 0)]
      assert revenue(orders) == 4000
      assert average_order(orders) == 2000


  def test_best_sellers():
      assert best_sellers([order("DE", 1000, 0)], 1) == ["EARL-100"]
