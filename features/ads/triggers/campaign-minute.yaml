id: campaign-minute
description: Reports the traffic of each campaign in each minute, without duplicates.
source: traffic
steps:
  - cooldown: {for: 10m, by: eventId}
  - window:
      tumbling: 1m
      by: ad.campaign
      emit: close
      set:
        impressions: count(kind == "IMPRESSION")
        clicks: count(kind == "CLICK")
        devices: distinct(deviceId)
        spent: sum(cost) ?? 0
notify:
  channel: reports
  to: ad.campaign
  fields: {impressions: impressions, clicks: clicks, devices: devices, spent: spent}
