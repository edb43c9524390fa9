id: win-back
description: Invites back a prepaid subscriber who has neither called nor topped up for 30 days.
source: [calls, topups]
steps:
  - window: {session: 30d, emit: close}
  - lookup: {from: accounts, as: account}
  - filter: account.payment == "PREPAID"
  # Comparing with those who get nothing shows whether the offer works.
  - holdout: {percent: 10}
notify:
  channel: offers
  text: We miss you. Top up this week and we will double it.
