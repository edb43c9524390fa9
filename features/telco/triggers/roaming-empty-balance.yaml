id: roaming-empty-balance
description: Warns a prepaid subscriber who is abroad with nothing on the balance.
source: registrations
steps:
  - filter: country != "KZ"
  - lookup: {from: accounts, as: account}
  - filter: account.payment == "PREPAID" and account.balance <= 0
  - limit: {count: 1, per: 1d}
notify:
  channel: sms
  text: "Your balance is {{ account.balance }}. Top up to call from {{ country }}."
