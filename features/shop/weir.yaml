# An online shop: a promotion for customers who spend more, and reminders of unpaid orders.
name: shop
timezone: Europe/Warsaw

sources:
  transactions: {key: customerId, time: at, schema: schemas/transaction.avsc}
  orders: {key: customer.id, time: placedAt, schema: schemas/order.avsc}
  payments: {key: orderId, time: at, schema: schemas/payment.avsc}

tables:
  promotions: {key: eventType, ttl: 10d, schema: schemas/promotion.avsc}

services:
  # The same promotions, for a shop that cannot publish them to a topic.
  campaigns:
    url: ${CAMPAIGNS_URL}/promotions/{key}
    cache: 5m
    fields: {code: string, active: bool}

channels:
  sms: {}
  email: {}
