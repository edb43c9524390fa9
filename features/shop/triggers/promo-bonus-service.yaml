id: promo-bonus-service
description: >
  Gives a bonus to the first 50 customers of each hour who spend more than 10 above
  their previous transaction. The promotion comes from a service.
source: transactions
steps:
  - previous: {set: {before: amount}}
  - filter: amount > before + 10
  - lookup: {from: campaigns, by: eventType, as: promo}
  - filter: promo.active
  - limit: {count: 1, per: 1h}
  - limit: {count: 50, per: 1h, by: promo.code}
notify:
  channel: sms
  text: "Bonus {{ promo.code }} is yours"
  fields: {code: promo.code}
