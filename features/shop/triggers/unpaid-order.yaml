id: unpaid-order
description: Reminds a customer of an order of 20 or more that is unpaid after half an hour.
source: orders
steps:
  - set:
      total: sum(items, .price * .quantity)
  - filter: total >= 20 and payBy != "CASH_ON_DELIVERY" and customer.email != nil
  - not_followed_by: {source: payments, within: 30m, by: orderId, where: next.status == "CAPTURED"}
notify:
  channel: email
  to: customer.email
  text: "Order {{ orderId }} is waiting for {{ total }}: {{ map(items, .name) }}."
  fields: {order: orderId, total: total}
