# What the manual's fragments take for granted.
sources:
  orders: {key: customerId, fields: {customerId: string, orderId: string, amount: decimal}}
  payments: {key: customerId, fields: {customerId: string, orderId: string, status: string}}
  clicks: {key: user, fields: {user: string, campaign: string}}
  billing: {key: msisdn, fields: {msisdn: string}}
channels:
  sms: {}
