id: counter
description: Numbers each user's orders of the last hour, so it needs them in order.
source: orders
steps:
  - window: {sliding: 1h, set: {nth: count()}}
notify: {channel: push, fields: {nth: nth, amount: amount}}
