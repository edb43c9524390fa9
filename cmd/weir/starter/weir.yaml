# yaml-language-server: $schema=.schemas/project.json
# The platform: what comes in, and how people are reached.
name: shop
timezone: UTC

sources:
  orders:
    key: customerId
    time: at
    # How far out of order events may come. Triggers with state wait this long.
    lateness: 3s
    fields: {orderId: string, customerId: string, at: timestamp, amount: decimal}
  payments:
    key: customerId
    time: at
    lateness: 3s
    fields: {orderId: string, customerId: string, at: timestamp}

channels:
  email: {}
