name: shop
shards: 2
sources:
  orders:
    key: user
    time: at
    lateness: 100ms
    format: json
    fields: {user: string, at: timestamp, amount: decimal, note: "string?"}
  payments: {key: user, format: json, lateness: 100ms, fields: {user: string, paid: decimal}}
tables:
  accounts: {key: user, format: json, fields: {user: string, day: int, active: bool}}
channels:
  push: {}
