id: allowance
description: Says when 80% of the data allowance is used, once in each billing cycle.
source: usage
steps:
  - lookup: {from: accounts, as: account}
  - filter: account.plan != nil
  - window: {tumbling: 1mo, starts: account.plan.billingDay, set: {used: sum(megabytes)}}
  - filter: used >= account.plan.megabytes * 0.8
  - limit: {count: 1, per: 1mo, starts: account.plan.billingDay}
notify:
  channel: sms
  text: "You have used {{ used }} of {{ account.plan.megabytes }} MB."
  fields: {used: used}
