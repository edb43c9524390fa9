Feature: Faults are survived, and seen

  Background:
    Given the platform:
      """
      sources:
        calls:
          key: msisdn
          time: at
          fields: {msisdn: string, at: timestamp, seconds: int}
        billing:
          key: msisdn
          time: at
          fields: {msisdn: string, at: timestamp, charge: decimal}
      channels:
        sms: {}
      """
    And I submit the trigger:
      """
      id: long-call
      source: calls
      steps:
        - filter: seconds == 987654
        - not_followed_by: {source: billing, within: 1m}
      notify: {channel: sms}
      """

  Scenario: A silent source holds back only the triggers that read it
    Given I submit the trigger:
      """
      id: any-call
      source: calls
      notify: {channel: sms}
      """
    And the generator for "billing" stops
    When "calls" receives:
      | msisdn      | seconds |
      | 77010000001 | 987654  |
    And 5 minutes pass
    Then the watermark is held by "billing"
    And the metric "notifications" for "any-call" is 1
    And the metric "notifications" for "long-call" is 0
    When the generator for "billing" starts
    Then these notifications are sent:
      | trigger   |
      | any-call  |
      | long-call |

  Scenario: A waiting event survives a crash and a change of scale
    When "calls" receives:
      | msisdn      | seconds |
      | 77010000001 | 987654  |
    Then no notification is sent
    When the engine crashes
    And the engine is scaled to 3 workers
    And 1 minute passes
    Then 1 notification is sent

  Scenario: Bytes that are no event are set aside
    When "calls" receives the raw bytes "not avro"
    Then 1 event has failed

  Scenario: A trigger with a typo is rejected, with the field that was meant
    Then this trigger is rejected with "seconds":
      """
      id: typo
      source: calls
      steps:
        - filter: secnds > 60
      notify: {channel: sms}
      """
