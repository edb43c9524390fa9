Feature: Every fault in turn, so that every panel has data and every alert fires

  Scenario: A bad day
    Given the platform:
      """
      name: bad.day
      sources:
        calls.eu: {key: id, time: at, fields: {id: string, at: timestamp}}
        calls-eu: {key: id, time: at, lateness: 5m, fields: {id: string, at: timestamp}}
      services:
        crm: {url: "http://crm.example/{key}", fields: {tier: string}}
      channels:
        sms: {webhook: "http://sms.example"}
      alerts:
        ConsumerLag: {sources: {calls.eu: 5m}}
      """
    And I submit the trigger:
      """
      id: follow.up
      source: calls.eu
      steps:
        - lookup: {from: crm, as: customer}
        - delay: 2m
        - holdout: {percent: 20}
      notify: {channel: sms}
      """
    And "calls.eu" carries 60 events per minute
    And "calls-eu" carries 30 events per minute
    And 20 minutes pass
    Then no alert has fired

    When the service "crm" goes down
    And "calls-eu" loses the next 3 events
    And "calls.eu" receives 20 events, one every 1s:
      | id     | at  |
      | id-{i} | -1h |
    And "calls.eu" receives the raw bytes "no event"
    And 2 minutes pass
    And the service "crm" comes back
    And the channel "sms" goes down
    And the generator for "calls-eu" stops
    And 10 minutes pass
    Then the alert "FailedEvents" is firing
    And the alert "LateEvents" is firing
    And the channel "sms" comes back
    And the generator for "calls-eu" starts
    And the engine is scaled to 3 workers
    And 15 minutes pass

    When the service "crm" goes down
    And 8 minutes pass
    And the service "crm" comes back
    And 10 minutes pass

    When checkpoints start failing
    And 12 minutes pass
    And checkpoints stop failing
    And 15 minutes pass
    And the engine stops
    And 10 minutes pass
    And the engine starts
    And 20 minutes pass

    When "calls.eu" carries 10 events per second
    And 14 minutes pass
    And "calls.eu" carries 60 events per minute
    And 25 minutes pass
    Then no alert is firing
