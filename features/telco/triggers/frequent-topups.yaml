id: frequent-topups
description: Offers auto-pay to those who top up by hand three times in a week.
source: topups
steps:
  - filter: method != "AUTO_PAY"
  - window: {sliding: 7d, set: {times: count(), total: sum(amount)}}
  - filter: times >= 3
  - cooldown: {for: 30d}
notify:
  channel: offers
  text: "You topped up {{ times }} times this week, {{ total }} in all. Let auto-pay do it for you."
  fields: {total: total}
