# A mobile operator: offers, service messages and fraud alerts for its subscribers.
name: telco
timezone: Asia/Almaty

# `traffic` shapes what `weir up` and `weir generate` make up. Scenarios ignore it.
sources:
  topups:
    key: msisdn
    time: at
    schema: schemas/topup.avsc
    traffic:
      rate: 1/s
      weekly: {sat: 0.8, sun: 0.7}
      fields:
        amount: {weights: {200.00: 3, 500.00: 5, 1000.00: 4, 2000.00: 2, 5000.00: 1}}
        method: {weights: {CARD: 5, CASH: 2, VOUCHER: 1, AUTO_PAY: 2}}
      journeys:
        # Somebody keeps running out of money.
        - share: 10%
          fields: {method: CASH}
          then: [{after: [1s, 8s], repeat: 2, fields: {method: CARD}}]

  registrations:
    key: msisdn
    time: at
    schema: schemas/registration.avsc
    traffic:
      rate: 10/s
      out_of_order: 5%
      fields:
        country: KZ
        cell.lat: {normal: {mean: 43.24, stddev: 0.05}}
        cell.lon: {normal: {mean: 76.91, stddev: 0.08}}
        device.kind: {weights: {SMARTPHONE: 80, TABLET: 7, FEATURE_PHONE: 10, MODEM: 3}}
        device.model: [Pixel, iPhone, Galaxy, Redmi]
      journeys:
        # A traveller lands abroad and goes online.
        - share: 2%
          then:
            - {after: [1s, 5s], fields: {country: [TR, AE, DE, TH], cell: null}}
            - {source: usage, after: [5s, 30s], repeat: 3}
        # A copy of the SIM turns up in Astana.
        - share: 0.5%
          then: [{after: [1s, 10s], fields: {cell.lat: 51.17, cell.lon: 71.43}}]

  messages:
    key: sender
    time: at
    schema: schemas/message.avsc
    traffic:
      rate: 30/s
      daily: {"04:00": 0.5, "12:00": 1.1, "20:00": 1.4}
      out_of_order: 5%
      fields:
        recipient: {population: default}
        origin: {weights: {PERSON: 7, APPLICATION: 3}}
      journeys:
        # A spammer works through a list.
        - share: 0.2%
          then: [{after: [50ms, 300ms], repeat: 60, fields: {origin: PERSON}}]

  calls:
    key: caller
    time: at
    schema: schemas/call.avsc
    traffic:
      rate: 15/s
      daily: {"04:00": 0.5, "12:00": 1.3, "20:00": 1.2}
      fields:
        callee: {population: default}
        seconds: {exponential: {mean: 90}}
        outcome: {weights: {COMPLETED: 80, DROPPED: 1, BUSY: 7, UNANSWERED: 12}}
      journeys:
        # A call keeps breaking off.
        - share: 0.5%
          fields: {outcome: DROPPED}
          then: [{after: [5s, 20s], repeat: 2, fields: {outcome: DROPPED}}]

  usage:
    key: msisdn
    time: at
    # Gateways report data sessions in batches.
    lateness: 5m
    schema: schemas/usage.avsc
    traffic:
      rate: 30/s
      bursts: [{every: 1m, for: 5s, times: 3}]
      out_of_order: 30%
      fields:
        megabytes: {lognormal: {median: 5, sigma: 1.2, min: 1}}
      journeys:
        # A film.
        - share: 0.5%
          fields: {megabytes: {uniform: [2000, 9000]}}

tables:
  accounts:
    key: msisdn
    schema: schemas/account.avsc
    traffic:
      rate: 1/s
      keys: {size: 10000}
      fields:
        payment: {weights: {PREPAID: 7, POSTPAID: 3}}
        balance: {normal: {mean: 600.00, stddev: 900, min: 0}}
        plan.megabytes: [5000, 10000, 30000]
        plan.billingDay: {uniform: [1, 28]}
  optouts:
    key: msisdn
    fields: {msisdn: string, listed: bool}
    traffic:
      fields:
        listed: {weights: {true: 1, false: 9}}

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
