# A mobile operator: offers, service messages and fraud alerts for its subscribers.
name: telco
timezone: Asia/Almaty

sources:
  topups: {key: msisdn, time: at, schema: schemas/topup.avsc}
  registrations: {key: msisdn, time: at, schema: schemas/registration.avsc}
  messages: {key: sender, time: at, schema: schemas/message.avsc}
  calls: {key: caller, time: at, schema: schemas/call.avsc}
  # Gateways report data sessions in batches.
  usage: {key: msisdn, time: at, lateness: 5m, schema: schemas/usage.avsc}

tables:
  accounts: {key: msisdn, schema: schemas/account.avsc}
  optouts: {key: msisdn, fields: {msisdn: string, listed: bool}}

channels:
  # Service messages go out at any hour.
  sms: {}
  fraud-desk: {}
  # The contact policy binds all campaigns together.
  offers:
    hours: 09:00-21:00
    steps:
      - lookup: {from: optouts, as: optout}
      - filter: not optout.listed
      - limit: {count: 2, per: 1d}
