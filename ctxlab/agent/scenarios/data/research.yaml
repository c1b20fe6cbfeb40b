# A review of the tea shop's code, in three parts that do not depend on each other.
title: A review before the spring sale
window: 24000
system: >-
  You are a coding agent working on the project in /teashop. Back each finding with the code or the
  log that shows it, and keep replies short.

facts:
  - name: no changes
    kind: rule
    text: Don't change any code, because the release is frozen.
    keys: [change, code, frozen]
  - name: stacking finding
    kind: finding
    text: Order 8112 entered SPRING25 three times and got 75% off.
    keys: ["8112", SPRING25, "75"]
  - name: box finding
    kind: finding
    text: Quotes leave out the 180 g box.
    keys: [box, 180 g]
  - name: refund finding
    kind: finding
    text: Order 8019 was refunded twice.
    keys: ["8019", twice]
  - name: last pickup
    kind: detail
    text: The last pickup leaves the warehouse at 15:40.
    keys: [pickup, "15:40"]

turns:
- user: >-
    The spring sale will triple our orders. Review pricing, fulfilment and payments for anything
    that loses us money, and check each against yesterday's log. Don't change any code, because the
    release is frozen.
  replies:
  - Read: README.md
  - say: The three areas do not depend on each other, so I'll hand each to a sub-agent.
    Agent:
    - description: Review pricing
      prompt: >-
        Review coupons, VAT and rounding in /teashop for faults that lose money. Check them against
        logs/checkout.log and data/orders.json. Change nothing. Report each with its file.
      replies:
      - Read: shop/orders.py
      - Read: shop/coupons.py
      - Read: [shop/tax.py, shop/money.py]
      - Read: [shop/cart.py, shop/catalog.py]
      - Grep: {pattern: coupon|vat_mismatch, path: logs}
      - say: One order has three codes. I'll see whether it is the only one.
        Read: data/orders.json
      - Read: [tests/test_coupons.py, tests/test_tax.py]
      - RunTests: tests/test_coupons.py
      - say: |-
          Pricing has three faults, and no test covers any of them.
          1. shop/coupons.py adds up every code, repeats included. Order 8112 entered SPRING25 three times and got 75% off.
          2. shop/money.py truncates, and shop/tax.py does so on every line. Four orders were 1 or 2 cents short on VAT.
          3. shop/coupons.py refuses a code on its last day.
    - description: Review fulfilment
      prompt: >-
        Review stock and shipping in /teashop for faults that lose money. Check them against
        logs/checkout.log and docs/carrier.md. Change nothing. Report each with its file.
      replies:
      - Read: docs/carrier.md
      - Read: shop/shipping.py
      - Read: shop/inventory.py
      - Grep: 'reserve\(|release\(|quote\('
      - Read: shop/orders.py
      - say: No code in the shop ever calls release. The log should show stock going missing.
        Read: logs/checkout.log
      - Read: [tests/test_inventory.py, tests/test_shipping.py]
      - RunTests: tests/test_inventory.py
      - say: |-
          Fulfilment has two faults.
          1. shop/orders.py never releases stock after a failed checkout. POT-IRON ran down to 0 without a sale.
          2. shop/shipping.py goes by the goods' weight. Quotes leave out the 180 g box. The carrier rebilled three parcels, 10 euros in all.
    - description: Review payments
      prompt: >-
        Review charges and refunds in /teashop for faults that lose money. Check them against
        logs/checkout.log and docs/gateway.md. Change nothing. Report each with its file.
      replies:
      - Read: docs/gateway.md
      - Read: shop/payments/gateway.py
      - Read: shop/payments/refunds.py
      - Grep: {pattern: charge order|declined, path: logs}
      - say: No order is charged twice. Now the refunds.
        Grep: {pattern: refund, path: logs, context: 3}
      - Read: shop/reports.py
      - Read: tests/test_refunds.py
      - RunTests: tests/test_refunds.py
      - say: |-
          Charges are sound, but refunds have two faults, both in shop/payments/refunds.py.
          1. Nothing limits refunds, and the provider does not either. Order 8019 was refunded twice. We paid 99.96 on a charge of 43.38.
          2. A refund is the catalogue price, even if a coupon was used.
  - say: >-
      There are seven faults. Coupon stacking and unlimited refunds can each cost a whole order, and
      they combine: buy at 75% off, return at full price. The stock leak costs sales. The box's
      weight, VAT rounding and the coupon's last day cost small amounts.

- user: Which of those would you lift the freeze for? Write it up for the team.
  replies:
  - say: I'll check how large the two worst fixes would be.
    Grep: {pattern: def discount, path: shop, context: 3}
  - Grep: {pattern: def refund\(, path: shop, context: 4}
  - Glob: docs/*
  - Write:
      file_path: docs/before-the-sale.md
      content: |
        # Before the spring sale

        Worth lifting the freeze for, at a few lines each:

        1. Count only the best coupon (shop/coupons.py).
        2. Refund what was paid, and only once (shop/payments/refunds.py).
        3. Release stock when a checkout fails (shop/orders.py).

        These can wait: the box's weight, VAT rounding, and a coupon's last day.
  - say: Stacking, refunds and the stock leak. The note is in docs/before-the-sale.md.

- user: Is the suite green as things stand?
  replies:
  - RunTests: tests
  - say: Yes. It passes with all seven faults in place, so each fix needs a new test.
