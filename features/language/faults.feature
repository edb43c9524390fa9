Feature: Faults and metrics

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: A crash neither loses nor repeats a notification
    Given I submit all triggers
    When "orders" receives:
      | user |
      | ann  |
    And the engine crashes
    And "orders" receives:
      | user |
      | ann  |
    And the engine crashes
    Then these notifications are sent:
      | trigger | nth |
      | thanks  |     |
      | thanks  |     |
      | counter | 1   |
      | counter | 2   |

  Scenario: State follows its keys when the engine is scaled
    Given I submit the trigger "counter"
    When "orders" receives 20 events, one every 1s:
      | user     |
      | user-{i} |
    Then 20 notifications are sent
    When the engine is scaled to 3 workers
    And "orders" receives:
      | user   |
      | user-1 |
      | user-2 |
      | user-3 |
    And the engine is scaled to 1 worker
    And "orders" receives:
      | user   |
      | user-1 |
    Then these notifications are sent:
      | to     | nth |
      | user-1 | 2   |
      | user-2 | 2   |
      | user-3 | 2   |
      | user-1 | 3   |

  Scenario Outline: Input waits while <fault>
    Given I submit the trigger "thanks"
    And <fault>
    When "orders" receives:
      | user |
      | ann  |
      | bob  |
    And 1 hour passes
    Then no notification has been sent yet
    And the metric "lag" for "orders" is 2
    When <repair>
    Then 2 notifications are sent
    And the metric "lag" is 0

    Examples:
      | fault                     | repair                   |
      | the engine stops          | the engine starts        |
      | the engine is paused      | the engine is resumed    |
      | checkpoints start failing | checkpoints stop failing |

  Scenario: Checkpoints are counted, and so are those that fail
    When "orders" receives:
      | user |
      | ann  |
    Then the metric "checkpoints" is at least 1
    And the metric "failed_checkpoints" is 0
    When checkpoints start failing
    And "orders" receives:
      | user |
      | bob  |
    Then the metric "failed_checkpoints" is at least 1

  Scenario: Events count whether they are on time, late or failed
    When "orders" receives:
      | at    | user |
      | 10:05 | ann  |
      | 10:00 | ann  |
    And "orders" receives the raw bytes "junk"
    Then the metric "events" for "orders" is 3
    And the metric "late_events" for "orders" is 1
    And the metric "failed_events" for "orders" is 1
    And the metric "events" for "payments" is 0

  Scenario: Lost events never reach the engine
    Given I submit the trigger "thanks"
    And "orders" loses the next 2 events
    When "orders" receives:
      | user |
      | ann  |
      | bob  |
      | cy   |
    Then these notifications are sent:
      | to |
      | cy |
    And the metric "lag" is 0
