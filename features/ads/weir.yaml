# An ad network: reports and budget alerts from impressions and clicks, which browsers often send twice.
name: ads

sources:
  traffic: {key: deviceId, time: at, lateness: 1m, schema: schemas/ad-event.avsc}

tables:
  campaigns: {key: id, schema: schemas/campaign.avsc}

channels:
  reports: {}
  advertisers: {}
