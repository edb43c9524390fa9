Feature: Dropped calls
  Three dropped calls in an hour earn an apology a quarter of an hour later,
  once in a calendar week.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "dropped-calls"

  Scenario: The apology comes 15 minutes after the third dropped call
    When "calls" receives:
      | at    | caller      | outcome   |
      | 10:00 | 77010000001 | DROPPED   |
      | 10:10 | 77010000001 | BUSY      |
      | 10:20 | 77010000001 | DROPPED   |
      | 10:30 | 77010000001 | COMPLETED |
      | 10:40 | 77010000001 | DROPPED   |
    And 14 minutes pass
    Then no notification is sent
    When 2 minutes pass
    Then these notifications are sent:
      | to          | time  | text                                                          |
      | 77010000001 | 10:55 | Sorry for the 3 dropped calls. Your next 30 minutes are free. |

  Scenario Outline: A dropped call counts for one hour
    When "calls" receives:
      | at      | caller      | outcome |
      | 10:00   | 77010000001 | DROPPED |
      | 10:30   | 77010000001 | DROPPED |
      | <third> | 77010000001 | DROPPED |
    And 1 hour passes
    Then <result> is sent

    Examples:
      | third        | result          |
      | 10:59:59.999 | 1 notification  |
      | 11:00        | no notification |

  Scenario: The week starts on Monday
    When "calls" receives 3 events, one every 1m:
      | at               | caller      | outcome |
      | 2025-03-03 10:00 | 77010000001 | DROPPED |
    And "calls" receives 4 events, one every 1m:
      | at               | caller      | outcome |
      | 2025-03-09 23:57 | 77010000001 | DROPPED |
    And 1 hour passes
    Then these notifications are sent:
      | time             |
      | 2025-03-03 10:17 |
      | 2025-03-10 00:15 |
