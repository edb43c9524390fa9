@alerts
Feature: Alerts on the engine and on what it sends

  Background:
    Given I submit all triggers
    And "calls" carries 30 events per minute
    And 30 minutes pass

  Scenario Outline: <alert> fires without blaming the producers, and clears
    When <fault>
    And 10 minutes pass
    Then the alert "<alert>" is firing
    But the alert "SourceRateLow" is not firing
    And the alert "PingsMissing" is not firing
    And the alert "AuditMismatch" is not firing
    When <repair>
    And 10 minutes pass
    Then no alert is firing

    Examples:
      | alert              | fault                       | repair                       |
      | ConsumerLag        | the engine is paused        | the engine is resumed        |
      | CheckpointsFailing | checkpoints start failing   | checkpoints stop failing     |
      | EngineDown         | the engine stops            | the engine starts            |
      | DeliveryFailing    | the channel "sms" goes down | the channel "sms" comes back |

  Scenario Outline: A minute in which <fault> is no alert
    When <fault>
    And 1 minute passes
    And <repair>
    And 20 minutes pass
    Then no alert has fired

    Examples:
      | fault                       | repair                       |
      | the engine is paused        | the engine is resumed        |
      | checkpoints start failing   | checkpoints stop failing     |
      | the engine stops            | the engine starts            |
      | the channel "sms" goes down | the channel "sms" comes back |

  Scenario: A worker that leaves is no alert
    When the engine is scaled to 1 worker
    And 20 minutes pass
    Then the metric "up" is 1
    And no alert has fired

  Scenario: NotificationStorm names a trigger that lacks its filter, and clears once it is withdrawn
    Given "billing" carries 10 events per second
    When I submit the trigger:
      """
      id: big-charge
      source: billing
      notify: {channel: sms}
      """
    And 10 minutes pass
    Then the alert "NotificationStorm" is firing for "big-charge"
    But the alert "NotificationStorm" is not firing for "after-call"
    When I withdraw the trigger "big-charge"
    And 15 minutes pass
    Then no alert is firing

  Scenario: Three times the notifications are no storm, and nor is a trigger in shadow
    Given "billing" carries 10 events per second
    When "calls" carries 90 events per minute
    And I submit the trigger:
      """
      id: big-charge
      source: billing
      shadow: true
      notify: {channel: sms}
      """
    And 20 minutes pass
    Then the metric "withheld_notifications" for "big-charge" is 12000
    And no alert has fired
