@alerts
Feature: Alerts on what arrives

  Background:
    Given I submit the trigger "unbilled-call"
    And "calls" carries 60 events per minute
    And 30 minutes pass

  Scenario: SourceRateLow fires for the source that fell, and clears
    Given "billing" carries 60 events per minute
    And 30 minutes pass
    When "calls" carries 20 events per minute
    And 10 minutes pass
    Then the alert "SourceRateLow" is firing for "calls"
    But the alert "SourceRateLow" is not firing for "billing"
    When "calls" carries 60 events per minute
    And 10 minutes pass
    Then no alert is firing

  Scenario: A dip, and a source that never had traffic, are no alert
    When "calls" carries 40 events per minute
    And 20 minutes pass
    And "calls" carries 0 events per minute
    And 2 minutes pass
    And "calls" carries 60 events per minute
    And 20 minutes pass
    Then no alert has fired

  Scenario: The usual rate survives a crash and a change of scale
    When the engine crashes
    And the engine is scaled to 3 workers
    And "calls" carries 2 events per minute
    Then the metric "usual_events_per_second" for "calls" is 1
    When 10 minutes pass
    Then the alert "SourceRateLow" is firing

  Scenario: FailedEvents fires for one malformed event, and clears
    When "calls" receives the raw bytes "not avro"
    And 10 minutes pass
    Then the alert "FailedEvents" is firing for "calls"
    When 10 minutes pass
    Then no alert is firing

  Scenario: ServiceFailing and ServiceDelaying fire while a service is down, and clear
    Given I submit the trigger:
      """
      id: gold-call
      source: calls
      steps:
        - lookup: {from: profiles, as: profile}
        - filter: profile.segment == "gold"
      notify: {channel: sms}
      """
    And 5 minutes pass
    Then no alert has fired
    When the service "profiles" goes down
    And 7 minutes pass
    Then the alert "ServiceFailing" is firing for "profiles"
    And the alert "ServiceDelaying" is firing for "profiles"
    And the metric "failed_events" is 0
    When the service "profiles" comes back
    And 10 minutes pass
    Then no alert is firing

  Scenario: LateEvents fires for a midnight batch of billing, and the batch does not become the usual rate
    Given "billing" carries 30 events per minute
    And the time is "2025-01-07 00:00"
    When "billing" receives 5000 events, one every 10s:
      | msisdn   | at               | charge |
      | 7701-{i} | 2025-01-06 08:00 | 12.50  |
    And 10 minutes pass
    Then the alert "LateEvents" is firing for "billing"
    And 5000 events are late
    And the metric "lateness_needed_seconds" for "billing" is at least 57600
    And the audit of "billing" is complete
    When 10 minutes pass
    Then no alert is firing
    When 20 minutes pass
    Then the metric "usual_events_per_second" for "billing" is 0.5
    And no alert is firing

  Scenario: Disorder within the lateness, and one straggler in thousands, are no alert
    Given "calls" carries 5 events per second
    And 15 minutes pass
    When "billing" receives:
      | msisdn      | at   |
      | 77010000001 | -14m |
    And "calls" receives:
      | msisdn      | at  | seconds |
      | 77010000001 | -2m | 60      |
    And 10 minutes pass
    Then 1 event is late
    And no alert has fired

  Scenario: WatermarkStalled and PingsMissing name the silent source, and clear
    When the generator for "billing" stops
    And 10 minutes pass
    Then the alert "WatermarkStalled" is firing for "billing"
    And the alert "PingsMissing" is firing for "billing"
    But the alert "WatermarkStalled" is not firing for "calls"
    And the alert "PingsMissing" is not firing for "calls"
    When the generator for "billing" starts
    And 2 minutes pass
    Then no alert is firing

  Scenario: PingsMissing goes on firing after a restart
    When the generator for "billing" stops
    And 10 minutes pass
    And the engine crashes
    And 5 minutes pass
    Then the alert "PingsMissing" is firing for "billing"

  Scenario: A long lateness, and a generator that restarts, are no alert
    When the generator for "billing" stops
    And 3 minutes pass
    And the generator for "billing" starts
    And 10 minutes pass
    Then the metric "watermark_delay_seconds" for "billing" is 900
    And no alert has fired

  Scenario: AuditMismatch fires for a loss, and clears while the audit remembers
    When "calls" loses the next event
    And 10 minutes pass
    Then the alert "AuditMismatch" is firing for "calls"
    When 10 minutes pass
    Then no alert is firing
    And the audit of "calls" is missing 1 event

  Scenario: The audit stays exact through crashes, failed checkpoints and rescaling
    When "calls" receives:
      | msisdn      | seconds | cell |
      | 77010000001 | 60      | A7   |
    And the engine crashes
    And checkpoints start failing
    And 50 seconds pass
    And checkpoints stop failing
    And the engine is scaled to 1 worker
    And 10 minutes pass
    Then the audit of "calls" is complete
    And the metric "events" for "calls" is 2451
    And no alert has fired

  Scenario: A table is audited too, and may be quiet for as long as it likes
    When "tariffs" receives:
      | msisdn      | plan  |
      | 77010000001 | basic |
    And "tariffs" deletes "77010000001"
    And 1 hour passes
    Then the audit of "tariffs" is complete
    And no alert has fired
