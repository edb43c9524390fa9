Feature: SMS spam
  The fraud desk hears of a person who texts more than 50 different numbers
  in ten minutes, at most once an hour.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "sms-spam"

  Scenario Outline: The 51st recipient counts only within ten minutes of the first
    Given "messages" receives 50 events, one every 1s:
      | at    | sender      | recipient  |
      | 10:00 | 77010000001 | 7702000{i} |
    When "messages" receives:
      | at     | sender      | recipient   |
      | <last> | 77010000001 | 77030000000 |
    Then <outcome> is sent

    Examples:
      | last         | outcome         |
      | 10:09:59.999 | 1 notification  |
      | 10:10        | no notification |

  Scenario: A long chat with one person is not spam
    When "messages" receives 100 events, one every 1s:
      | sender      | recipient   |
      | 77010000001 | 77020000001 |
    Then no notification is sent

  Scenario: An application may text everybody
    When "messages" receives 100 events, one every 1s:
      | sender | recipient  | origin      |
      | 1414   | 7702000{i} | APPLICATION |
    Then no notification is sent

  Scenario: A sender who goes on is reported again after an hour, also across a crash
    Given "messages" receives 60 events, one every 0s:
      | at    | sender      | recipient  |
      | 10:00 | 77010000001 | 7702000{i} |
    Then these notifications are sent:
      | channel    | text                                              |
      | fraud-desk | 77010000001 has texted 51 numbers in ten minutes. |
    When the engine crashes
    And "messages" receives 60 events, one every 0s:
      | at           | sender      | recipient  |
      | 10:59:59.999 | 77010000001 | 7703000{i} |
    And "messages" receives:
      | at    | sender      | recipient   |
      | 11:00 | 77010000001 | 77040000000 |
    Then these notifications are sent:
      | time  | recipients |
      | 11:00 | 61         |
