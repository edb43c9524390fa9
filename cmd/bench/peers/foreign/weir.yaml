# The topics of the Flink job weir.foreign.BigOrders.
kafka:
  brokers: ["${BROKERS}"]
engine:
  notifications: thanks
  wait: 15s
sources:
  orders:
    key: customerId
    format: json
    fields: {orderId: string, customerId: string, amount: decimal}
