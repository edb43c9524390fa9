Feature: What may depend on how events travel
  These results depend on partitions or offsets, as the rules of time allow.
  Chaos must leave alone what decides them, and vary the rest.

  Background:
    Given the platform:
      """
      sources:
        readings: {key: meter, time: at, fields: {meter: string, at: timestamp, n: int}}
      channels:
        push: {}
      """
    And the time is "10:00"

  Scenario: Only their offsets order a key's events of one time and arrival
    Given I submit the trigger:
      """
      id: rising
      source: readings
      steps:
        - previous: {set: {before: n}}
        - filter: n == before + 1
      notify: {channel: push}
      """
    When "readings" receives 20 events, one every 0s:
      | meter | n   |
      | m     | {i} |
    Then 19 notifications are sent

  Scenario: With no ping ahead of it, an event is late only behind those of its partition
    Given I submit the trigger:
      """
      {id: each, source: readings, notify: {channel: push}}
      """
    And the generator for "readings" stops
    When "readings" receives:
      | at    | meter | n |
      | 10:10 | a     | 1 |
      | 10:05 | a     | 2 |
      | 10:05 | b     | 3 |
    Then 1 event is late
    And 2 notifications are sent

  Scenario: An event that is sent again has an id of its own, by whatever partition it comes
    Given I submit the trigger:
      """
      {id: each, source: readings, notify: {channel: push}}
      """
    When "readings" receives:
      | at    | @arrival | meter | n |
      | 10:00 | 10:00:01 | a     | 1 |
      | 10:00 | 10:00:02 | a     | 1 |
    And 5 seconds pass
    And "readings" receives:
      | at    | meter | n |
      | 10:00 | a     | 1 |
    Then 3 notifications are sent
