Feature: How long a channel waits for a trigger that is behind

  Background:
    Given the platform:
      """
      sources:
        taps: {key: user, lateness: 1s, fields: {user: string}}
        calls: {key: user, lateness: 40s, fields: {user: string}}
        bills: {key: user, lateness: 2h, fields: {user: string}}
      channels:
        sms:
          steps:
            - limit: {count: 1, per: 1d}
      """
    And the time is "2025-03-03 10:00"
    And I submit the trigger:
      """
      {id: tap, source: taps, notify: {channel: sms}}
      """

  Scenario: Within the wait, the order is by time
    Given I submit the trigger:
      """
      {id: call, source: calls, notify: {channel: sms}}
      """
    When these events happen:
      | @source | @time    | @arrival | user |
      | taps    | 10:00:10 | 10:00:10 | ann  |
      | calls   | 10:00:05 | 10:00:40 | ann  |
    And 11 seconds pass
    Then these notifications have been sent by now:
      | trigger | time     |
      | call    | 10:00:05 |

  Scenario: A source with more lateness holds the others for the wait and no longer
    Given I submit the trigger:
      """
      {id: bill, source: bills, notify: {channel: sms}}
      """
    When "taps" receives:
      | user |
      | ann  |
    And 61 seconds pass
    Then no notification has been sent yet
    When 1 second passes
    Then these notifications have been sent by now:
      | trigger | time  |
      | tap     | 10:00 |

  Scenario: So does a source that has stalled
    Given I submit the trigger:
      """
      {id: call, source: calls, steps: [cooldown: {for: 1h}], notify: {channel: sms}}
      """
    When the generator for "calls" stops
    And "taps" receives:
      | user |
      | ann  |
    And 62 seconds pass
    Then these notifications have been sent by now:
      | trigger |
      | tap     |

  Scenario: What comes later is judged at the time that the policy has reached, and exceeds no cap
    Given I submit the trigger:
      """
      {id: bill, source: bills, notify: {channel: sms}}
      """
    When "taps" receives:
      | user |
      | ann  |
    And 30 minutes pass
    And "bills" receives:
      | @time | user |
      | 09:00 | ann  |
      | 09:10 | bob  |
      | 09:05 | bob  |
    And 1 second passes
    Then these notifications have been sent by now:
      | trigger | to  | time     |
      | tap     | ann | 10:00    |
      | bill    | bob | 10:28:59 |
    And these notifications are withheld:
      | to  | reason |
      | ann | policy |
      | bob | policy |

  Scenario: A backlog is taken in the order of time, however far one source is read ahead
    Given I submit the trigger:
      """
      {id: call, source: calls, notify: {channel: sms}}
      """
    When the engine stops
    And these events happen:
      | @source | @time | user |
      | calls   | 10:10 | ann  |
      | taps    | 10:20 | ann  |
    And 3 hours pass
    And the engine starts
    Then these notifications are sent:
      | trigger | time  |
      | call    | 10:10 |
