Feature: Roaming on an empty balance
  A prepaid subscriber who registers abroad with no money is warned, once a day.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "roaming-empty-balance"
    And "accounts" receives:
      | msisdn      | payment  | balance |
      | 77010000001 | PREPAID  | 0.00    |
      | 77010000002 | PREPAID  | 0.01    |
      | 77010000003 | PREPAID  | -12.50  |
      | 77010000004 | POSTPAID | 0.00    |

  Scenario: Only a prepaid balance of zero or less is empty, and an unknown one is not
    When "registrations" receives 5 events, one every 1s:
      | msisdn        | country |
      | 7701000000{i} | TR      |
    Then these notifications are sent:
      | to          | channel | text                                            |
      | 77010000001 | sms     | Your balance is 0.00. Top up to call from TR.   |
      | 77010000003 | sms     | Your balance is -12.50. Top up to call from TR. |

  Scenario: Home is not roaming
    When "registrations" receives:
      | msisdn      | country |
      | 77010000001 | KZ      |
    Then no notification is sent

  Scenario: What counts is the balance at the time of the registration, however late that is reported
    Given "accounts" receives:
      | @time    | msisdn      | balance |
      | 10:05:00 | 77010000001 | 2000.00 |
      | 10:05:00 | 77010000002 | 0.00    |
    When "registrations" receives:
      | at       | @arrival | msisdn      | country |
      | 10:04:50 | 10:05:10 | 77010000001 | TR      |
      | 10:04:50 | 10:05:10 | 77010000002 | TR      |
    Then these notifications are sent:
      | to          |
      | 77010000001 |

  Scenario: One warning in a calendar day
    When "registrations" receives:
      | at                      | msisdn      | country |
      | 2025-03-03 10:01        | 77010000001 | TR      |
      | 2025-03-03 23:59:59.999 | 77010000001 | GE      |
      | 2025-03-04 00:00        | 77010000001 | GE      |
    Then these notifications are sent:
      | time             |
      | 2025-03-03 10:01 |
      | 2025-03-04 00:00 |
