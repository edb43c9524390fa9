# yaml-language-server: $schema=../.schemas/trigger.json
id: big-order
description: Thanks a customer for a big order, at most once a day.
source: orders
steps:
  - filter: amount >= 99
  - cooldown: {for: 1d}
notify:
  channel: email
  text: "Thank you for order {{ orderId }}"
