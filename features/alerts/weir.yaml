name: alerts
timezone: Asia/Almaty
sources:
  calls:
    key: msisdn
    time: at
    fields: {msisdn: string, at: timestamp, seconds: int, cell: "string?"}
    audit: {by: cell}
  billing:
    key: msisdn
    time: at
    lateness: 15m
    fields: {msisdn: string, at: timestamp, charge: decimal}
tables:
  tariffs:
    key: msisdn
    fields: {msisdn: string, plan: string}
services:
  profiles:
    url: http://crm.example/customers/{key}
    fields: {segment: string}
channels:
  sms:
    webhook: ${CAMPAIGN_URL}
