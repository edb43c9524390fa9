# The platform of the scenarios that state the language, one rule to a scenario.
timezone: Europe/Warsaw
sources:
  orders:
    key: user
    time: at
    fields: {user: string, at: timestamp, amount: "decimal?", shop: "string?", id: "string?", day: "int?"}
  payments:
    key: user
    time: at
    fields: {user: string, at: timestamp, id: "string?", payer: "string?", paid: "decimal?"}
  clicks:
    key: user
    format: json
    lateness: 5s
    fields: {user: string, page: string}
  devices:
    key: owner.id
    time: at
    schema: schemas/device.avsc
tables:
  shops:
    key: shop
    ttl: 1h
    fields: {shop: string, city: string}
  optouts:
    key: user
    fields: {user: string, listed: bool}
services:
  profiles:
    url: ${CRM_URL}/customers/{key}
    cache: 5m
    fields: {segment: string}
channels:
  push: {}
  sms:
    webhook: ${CAMPAIGN_URL}
  daytime:
    webhook: ${CAMPAIGN_URL}
    hours: 08:00-21:00
  capped:
    steps:
      - limit: {count: 1, per: 1d}
