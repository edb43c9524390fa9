# yaml-language-server: $schema=../.schemas/trigger.json
id: unpaid-order
description: Reminds a customer of an order that is still unpaid after 30 minutes, at most once a day.
source: orders
steps:
  - filter: amount > 0
  - not_followed_by: {source: payments, within: 30m, where: next.orderId == orderId}
  - limit: {count: 1, per: 1d}
notify:
  channel: email
  text: "Order {{ orderId }} is waiting for {{ amount }}"
