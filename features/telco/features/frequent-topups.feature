Feature: Frequent top-ups
  A subscriber who tops up by hand three times in seven days is offered
  auto-pay, at most once in 30 days.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "frequent-topups"

  Scenario: The third top-up earns the offer
    When "topups" receives:
      | at    | msisdn      | amount |
      | 10:00 | 77010000001 | 500.00 |
      | 11:00 | 77010000001 | 250.50 |
      | 11:30 | 77010000002 | 900.00 |
    Then no notification is sent
    When "topups" receives:
      | at    | msisdn      | amount  |
      | 12:00 | 77010000001 | 1000.00 |
    Then these notifications are sent:
      | to          | channel | total   | text                                                                         |
      | 77010000001 | offers  | 1750.50 | You topped up 3 times this week, 1750.50 in all. Let auto-pay do it for you. |

  Scenario Outline: A top-up counts until it is seven days old
    When "topups" receives:
      | at               | msisdn      | amount |
      | 2025-03-03 10:00 | 77010000001 | 500    |
      | 2025-03-05 10:00 | 77010000001 | 500    |
      | <third>          | 77010000001 | 500    |
    Then <outcome> is sent

    Examples:
      | third                   | outcome         |
      | 2025-03-10 09:59:59.999 | 1 notification  |
      | 2025-03-10 10:00        | no notification |

  Scenario: Top-ups made by auto-pay do not count
    When "topups" receives:
      | msisdn      | amount | method   |
      | 77010000001 | 500    | CASH     |
      | 77010000001 | 500    | AUTO_PAY |
      | 77010000001 | 500    | VOUCHER  |
    Then no notification is sent

  Scenario: The offer is not repeated for 30 days
    Given "topups" receives 3 events, one every 0s:
      | at    | msisdn      | amount |
      | 10:00 | 77010000001 | 500    |
    When "topups" receives:
      | at                      | msisdn      | amount |
      | 2025-04-01 10:00        | 77010000001 | 500    |
      | 2025-04-01 11:00        | 77010000001 | 500    |
      | 2025-04-02 09:59:59.999 | 77010000001 | 500    |
      | 2025-04-02 10:00        | 77010000001 | 500    |
    Then these notifications are sent:
      | time             |
      | 2025-03-03 10:00 |
      | 2025-04-02 10:00 |
