id: dropped-calls
description: Apologises with free minutes after three dropped calls in an hour.
source: calls
steps:
  - filter: outcome == "DROPPED"
  - window: {sliding: 1h, set: {dropped: count()}}
  - filter: dropped >= 3
  - limit: {count: 1, per: 1w}
  # The subscriber is probably calling again right now.
  - delay: 15m
notify:
  channel: sms
  text: "Sorry for the {{ dropped }} dropped calls. Your next 30 minutes are free."
