# Every map that a trigger can have.
id: everything
source: orders
active: {from: "2025-03-01"}
steps:
  - previous: {set: {before: a}}
  - lookup: {from: plans}
  - window: {sliding: 1h, set: {orders: count()}}
  - not_followed_by: {source: orders, within: 1h}
  - followed_by: {source: orders, within: 1h}
  - limit: {count: 1}
  - cooldown: {for: 1h}
  - holdout: {percent: 10}
notify: {channel: sms}
