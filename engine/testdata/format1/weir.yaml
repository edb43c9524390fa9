name: stored
shards: 2
sources:
  calls: {key: who, time: at, format: json, partitions: 1, lateness: 10m, fields: {who: string, at: timestamp, seconds: int, cost: "decimal?", cell: "string?"}}
  bills: {key: who, time: at, format: json, partitions: 1, lateness: 10m, fields: {who: string, at: timestamp}}
tables:
  plans: {key: who, time: at, format: json, partitions: 1, fields: {who: string, at: timestamp, name: string}}
channels:
  push: {}
  sms:
    steps:
      - limit: {count: 1, per: 1d}
  post:
    hours: 11:00-12:00
