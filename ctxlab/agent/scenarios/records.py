"""The tea shop's production log and order export: a day's routine, and the day's troubles in it."""

import json
from random import Random

SKUS = ("ASSAM-100", "EARL-100", "SENCHA-100", "OOLONG-50", "MATCHA-30", "POT-GLASS", "WHISK")
COUNTRIES = ("DE", "DE", "DE", "AT", "FR", "NL")
FIRST_ORDER, ORDERS = 8101, 36

# What was logged after the routine lines of an order.
TROUBLES = {
    8103: ["WARN vat_mismatch order=8103 ours=182 ledger=183"],
    8106: ["WARN carrier_rebill order=8044 quoted_grams=910 billed_grams=1090 extra=200"],
    8108: ["WARN coupon_refused code=FLYER20 until=2026-03-09 reason=expired"],
    8110: ["WARN vat_mismatch order=8110 ours=129 ledger=130"],
    8112: ["INFO coupon order=8112 codes=SPRING25,spring25,SPRING25 percent_off=75"],
    8115: ["INFO stock sku=POT-IRON left=2", "WARN payment_declined cart=POT-IRON"],
    8116: ["INFO stock sku=POT-IRON left=1", "WARN payment_declined cart=POT-IRON"],
    8118: ["WARN vat_mismatch order=8118 ours=311 ledger=313"],
    8120: ["INFO stock sku=POT-IRON left=0", "ERROR out_of_stock cart=POT-IRON,ROOIBOS-250"],
    8122: ["ERROR out_of_stock cart=POT-IRON"],
    8124: ["WARN carrier_rebill order=8051 quoted_grams=4950 billed_grams=5130 extra=400"],
    8126: ["INFO cart_add sku=CUP-CLAY quantity=20", "INFO cart_add sku=CUP-CLAY quantity=15"],
    8128: ["INFO refund order=8019 sku=POT-IRON cents=4998 charged=4338"],
    8129: ["INFO refund order=8019 sku=POT-IRON cents=4998 charged=4338"],
    8131: ["WARN vat_mismatch order=8131 ours=401 ledger=402"],
    8133: ["WARN carrier_rebill order=8066 quoted_grams=880 billed_grams=1060 extra=400"],
    8134: ["INFO refund order=8104 sku=WHISK cents=1535"],
}
CODES = {8112: ["SPRING25", "spring25", "SPRING25"], 8131: ["WELCOME10"]}
CARTS = {8104: {"WHISK": 1}, 8112: {"MATCHA-30": 12}, 8126: {"CUP-CLAY": 35}}
REFUNDED = {8104: 1535}


def shop_records() -> dict[str, str]:
    dice = Random(1).random  # the one method whose sequence Python promises to keep
    log, export = [], []
    for count, number in enumerate(range(FIRST_ORDER, FIRST_ORDER + ORDERS)):
        country = COUNTRIES[int(dice() * len(COUNTRIES))]
        cart = {SKUS[int(dice() * len(SKUS))]: 1 + int(dice() * 3) for _ in range(3)}
        cart = CARTS.get(number, cart)
        total = 1_900 + int(dice() * 6_000)
        lines = [
            f"INFO checkout order={number} country={country} items={sum(cart.values())}",
            f"INFO charge order={number} cents={total} status=paid ms={180 + int(dice() * 400)}",
            f"INFO mail order={number} template=receipt",
            *TROUBLES.get(number, ()),
        ]
        hour, minute = divmod(8 * 60 + 20 * count + int(dice() * 15), 60)
        log += [f"2026-03-09 {hour:02}:{minute:02}:{7 * n:02} {x}" for n, x in enumerate(lines)]
        order = {"number": number, "country": country, "codes": CODES.get(number, [])}
        export.append(order | {"cart": cart, "total": total, "refunded": REFUNDED.get(number, 0)})
    return {
        "logs/checkout.log": "\n".join(log) + "\n",
        "data/orders.json": json.dumps(export, indent=1) + "\n",
    }
