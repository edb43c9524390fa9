# Every key of the language.

id: everything # and a remark
description: |
  Two lines,
  with "quotes": and a # sign.
source: [orders, payments]
shadow: True
active: {from: 2025-03-01 10:00, until: 2099-01-01}
steps:
  - filter: note == "a and b" or amount >= 12.50
  - filter: amount >= 12.50 and note != "null"
  - set:
      __proto__: 007
      size: 'amount > 100 ? "big" : "small"'
  # A comment on a step.
  - previous: {set: {before: amount}, by: &pair [user, note], within: 1d}
  - lookup: {from: accounts, by: [user], as: account}
  - window: {sliding: 1h, set: {n: "count(max(amount, 1) > 2)"}, by: *pair}
  - window: {tumbling: 1mo, starts: account.day, emit: each, set: {total: sum(amount)}}
  - window: {hopping: 1h, every: 10m, set: {most: max(amount)}}
  - window: {session: 30m, emit: close}
  - followed_by: {source: payments, within: 10m, where: payment.paid > 0, as: payment, by: user, match: user}
  - not_followed_by: {source: orders, within: 1h}
  - limit: {count: 1_000, per: 1mo, starts: 3, by: '"all"'}
  - cooldown: {for: 1d, by: note}
  - delay: 15m
  - holdout: {percent: 12.5%, by: user, salt: "null"}
notify:
  channel: push
  to: user
  text: "{{ size }} \n\ttrailing  "
  fields: {"2": n, "1": '")"'}
  # A comment on a key.
  expires: 2h
# A last word.
