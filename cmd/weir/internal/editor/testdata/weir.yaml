# Every map that weir.yaml can have, but the steps, which trigger.yaml has.
sources:
  orders:
    key: who
    fields: {who: string, a: int, b: int, c: int}
    audit: {by: who}
    traffic:
      weekly: {mon: 1}
      bursts: [{every: 1h, for: 1m, times: 2}]
      keys: {hot: {count: 1, share: 10%}}
      fields:
        a: {normal: {mean: 5, stddev: 1}}
        b: {lognormal: {median: 5}}
        c: {exponential: {mean: 5}}
      journeys: [{share: 1%, then: [{after: 1m}]}]
tables:
  plans: {key: who, fields: {who: string}, audit: {by: who}}
services:
  credit: {sql: {dsn: "${DSN}", query: select 1}, fields: {most: int}}
channels:
  sms: {hours: 08:00-21:00}
kafka:
  tls: {ca: ca.pem}
  sasl: {mechanism: plain, username: weir, password: "${PASSWORD}"}
registry: {tls: {ca: ca.pem}}
engine: {notifications: offers}
metrics: {influxdb: {url: "http://127.0.0.1:8086"}}
logs: {opensearch: {url: "http://127.0.0.1:9200"}}
alerts:
  SourceRateLow: {}
  FailedEvents: {}
  LateEvents: {}
  ConsumerLag: {}
  WatermarkStalled: {}
  CheckpointsFailing: {}
  EngineDown: {}
  DeliveryFailing: {}
  NotificationStorm: {}
  PingsMissing: {}
  AuditMismatch: {}
  RecordsLost: {}
  ClockWrong: {}
  ServiceFailing: {}
  ServiceDelaying: {}
