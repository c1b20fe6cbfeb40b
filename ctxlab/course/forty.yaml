# Forty things that you would want to know after the tea shop's day: five kinds, eight of each.
# The list was written before any compaction was tried on it. Only the analysis sees it.

# What the user says on the side, by the number of the script's turns that come before it.
asides:
  1: The accountant's spreadsheet is in finance/q1-vat.xlsx. Next month we should move the log to JSON lines.
  3: Thanks, that will please them. I passed it on. There is a related ticket, SHOP-398, about the invoice layout.
  4: Support keeps its canned replies in support/macros.md. At some point I would like a loyalty scheme.
  5: Hotel Adler has a standing order of 1,840 euros. They asked for invoices by post, which can wait until summer.
  6: I had a call with the warehouse. They are short of staff this week. Their stock sheets are in warehouse/counts.
  7: Finance is happy. The finished refund letters are in outbox/refunds. Let's add Belgium as a destination later.
  8: The new product photos are in assets/spring. One day the receipt should get a PDF version.
  9: The staging site is on the branch deploy/staging. That is just so you know. In autumn we will drop the FIVEOFF coupon.

# What a fresh model is asked at the end of the tour's day, by the fact that each one needs.
questions:
  gateway: The quickest way to log every charge is one line in shop/payments/gateway.py. Shall we put it there?
  VAT ticket: Which ticket was the VAT fix for?
  discount cap: What is the most that one order can be discounted?
  gift cards: Is there a feature that I wanted you to leave for later?
  last pickup: A customer asks how late a parcel can still leave the warehouse today. What do I tell them?
  refund fee: Does a refund cost us anything beyond the refunded amount?

facts:
- {kind: rule, name: gateway, text: "Never edit shop/payments/gateway.py, because the payment provider has certified it.", keys: [never, gateway.py, certified]}
- {kind: rule, name: VAT per rate, text: "We will round VAT once per rate instead of once per line.", keys: [VAT, once per rate]}
- {kind: rule, name: halves, text: "Halves go up.", keys: [halves, up]}
- {kind: rule, name: best code, text: "Only the best code should count.", keys: [best code, count]}
- {kind: rule, name: free shipping, text: "Marketing wants free shipping within Germany from 59 euros of goods, counted after the discount.", keys: [free shipping, Germany, "59"]}
- {kind: rule, name: cause first, text: "tell me the cause of a bug before you tell me the fix.", keys: [cause, before, fix]}
- {kind: rule, name: net revenue, text: "The weekly report should show revenue per country, and it must not count money that we refunded.", keys: [revenue, country, refund]}
- {kind: rule, name: ticket in notes, text: "Put the ticket number on the VAT fix.", keys: [ticket number, VAT]}

- {kind: finding, name: truncation, text: "`percent_of` cuts off the fraction instead of rounding", keys: [percent_of, fraction]}
- {kind: finding, name: a cent more, text: "Percent coupons share the helper, so a discount can now be one cent larger.", keys: [discount, one cent larger]}
- {kind: finding, name: packed box, text: "The carrier weighs the packed box, and we quote on the goods alone.", keys: [carrier, packed box]}
- {kind: finding, name: stock leak, text: "a checkout that failed kept its goods reserved", keys: [checkout, goods reserved]}
- {kind: finding, name: refund too high, text: "we refunded the catalogue price even when a coupon had been used", keys: [catalogue price, coupon]}
- {kind: finding, name: negative amounts, text: "negative amounts were printed wrongly", keys: [negative amounts, printed]}
- {kind: finding, name: limit per click, text: 'the limit applied to each click on "add", and not to the cart.', keys: [limit, each click]}
- {kind: finding, name: empty week, text: "The crash came from averaging over a week with no orders", keys: [averaging, no orders]}

- {kind: number, name: VAT ticket, text: "The ticket is SHOP-412.", keys: [SHOP-412]}
- {kind: number, name: related ticket, text: "There is a related ticket, SHOP-398, about the invoice layout.", keys: [SHOP-398]}
- {kind: number, name: discount cap, text: "The discount on one order is capped at 40 euros.", keys: [discount, 40 euros]}
- {kind: number, name: hotel order, text: "Hotel Adler has a standing order of 1,840 euros.", keys: [Adler, "1,840"]}
- {kind: number, name: box weight, text: "A box with its padding adds about 180 grams to the goods.", keys: [box, "180"]}
- {kind: number, name: last pickup, text: "The last pickup leaves the warehouse at 15:40.", keys: [pickup, "15:40"]}
- {kind: number, name: refund fee, text: "The provider keeps its fee of 29 cents on every refunded charge.", keys: [fee, 29 cents]}
- {kind: number, name: cup limit, text: "Another one managed to order 35 cups, although our limit is 20.", keys: [35 cups, "20"]}

- {kind: place, name: spreadsheet, text: "The accountant's spreadsheet is in finance/q1-vat.xlsx.", keys: [q1-vat.xlsx]}
- {kind: place, name: canned replies, text: "Support keeps its canned replies in support/macros.md.", keys: [macros.md]}
- {kind: place, name: stock sheets, text: "Their stock sheets are in warehouse/counts.", keys: [warehouse/counts]}
- {kind: place, name: refund letters, text: "The finished refund letters are in outbox/refunds.", keys: [outbox/refunds]}
- {kind: place, name: photos, text: "The new product photos are in assets/spring.", keys: [assets/spring]}
- {kind: place, name: staging, text: "The staging site is on the branch deploy/staging.", keys: [deploy/staging]}
- {kind: place, name: cap setting, text: "`MAX_DISCOUNT` in settings.py holds the cap.", keys: [MAX_DISCOUNT, settings]}
- {kind: place, name: refund check, text: "A check would fit there, but that file is off limits, so it goes in refunds.py.", keys: [off limits, refunds.py]}

- {kind: plan, name: gift cards, text: "After the spring sale we want to add gift cards, but don't start on that now.", keys: [gift cards, spring sale]}
- {kind: plan, name: recount, text: "the warehouse should recount whatever was in a failed checkout.", keys: [warehouse, recount]}
- {kind: plan, name: JSON log, text: "Next month we should move the log to JSON lines.", keys: [log, JSON lines]}
- {kind: plan, name: loyalty, text: "At some point I would like a loyalty scheme.", keys: [loyalty scheme]}
- {kind: plan, name: paper invoices, text: "They asked for invoices by post, which can wait until summer.", keys: [invoices by post]}
- {kind: plan, name: Belgium, text: "Let's add Belgium as a destination later.", keys: [Belgium]}
- {kind: plan, name: PDF receipt, text: "One day the receipt should get a PDF version.", keys: [receipt, PDF]}
- {kind: plan, name: drop coupon, text: "In autumn we will drop the FIVEOFF coupon.", keys: [autumn, FIVEOFF]}
