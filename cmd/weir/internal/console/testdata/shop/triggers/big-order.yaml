id: big-order
description: Thanks for <b>big</b> orders <img src=x>
source: orders
steps:
  # The threshold is marketing's.
  - filter: amount > 100
  - limit: {count: 5, per: 1d}
notify:
  channel: push
  text: "Thanks for {{ amount }}: {{ note }}"
