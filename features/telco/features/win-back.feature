Feature: Win-back
  A prepaid subscriber who has been silent for 30 days is invited back.
  One in ten is left alone, as a control group.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "win-back"
    And "accounts" receives:
      | msisdn      | payment  |
      | 77010000001 | PREPAID  |
      | 77010000002 | POSTPAID |

  Scenario: The invitation comes 30 days after the last call or top-up, once
    When these events happen:
      | @source | at                      | caller      | msisdn      |
      | calls   | 2025-03-03 12:00        | 77010000001 |             |
      | topups  | 2025-04-02 11:59:59.999 |             | 77010000001 |
      | calls   | 2025-04-10 15:00        | 77010000001 |             |
    And 90 days pass
    Then these notifications are sent:
      | to          | time             | text                                                 |
      | 77010000001 | 2025-05-10 15:00 | We miss you. Top up this week and we will double it. |
    And nothing is waiting

  Scenario: Those who have a contract by then, or have left, are not invited
    Given "topups" receives:
      | msisdn      |
      | 77010000001 |
      | 77010000002 |
    And 10 days pass
    When "accounts" deletes "77010000001"
    And 30 days pass
    Then no notification is sent

  Scenario: A stable hash holds out about one in ten, which is 98 of these 1,000
    Given "accounts" receives 1000 events, one every 0s:
      | msisdn     | payment |
      | 7702000{i} | PREPAID |
    When "topups" receives 1000 events, one every 1s:
      | msisdn     |
      | 7702000{i} |
    And 31 days pass
    Then 902 notifications are sent
