# The platform: what comes in, and how people are reached.
name: shop
timezone: UTC

sources:
  orders:
    key: customerId
    time: at
    fields: {orderId: string, customerId: string, at: timestamp, amount: decimal}
  payments:
    key: customerId
    time: at
    fields: {orderId: string, customerId: string, at: timestamp}

channels:
  email: {}
