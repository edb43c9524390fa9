id: budget-spent
description: Tells an advertiser, once a day, that a campaign has spent its daily budget.
source: traffic
steps:
  - cooldown: {for: 10m, by: eventId}
  - window: {tumbling: 1d, by: ad.campaign, set: {spent: sum(cost)}}
  - lookup: {from: campaigns, by: ad.campaign, as: campaign}
  - filter: spent >= campaign.dailyBudget
  - limit: {count: 1, per: 1d, by: ad.campaign}
notify:
  channel: advertisers
  to: campaign.advertiser
  text: "{{ campaign.id }} has spent {{ round(spent, 2) }} of {{ campaign.dailyBudget }} today."
