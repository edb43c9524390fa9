Feature: 80% of the data allowance
  A subscriber hears once in each billing cycle that most of their data is used.
  A cycle starts on the plan's own day of the month.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "allowance"
    And "accounts" receives:
      | msisdn      | plan.megabytes | plan.billingDay |
      | 77010000001 | 10000          | 15              |
      | 77010000002 | 10000          | 31              |
      | 77010000003 |                |                 |

  Scenario: The warning comes at exactly 80%, and only once
    When "usage" receives:
      | at    | msisdn      | megabytes |
      | 11:00 | 77010000001 | 7999      |
      | 12:00 | 77010000001 | 1         |
      | 13:00 | 77010000001 | 1500      |
    Then these notifications are sent:
      | to          | time  | text                            |
      | 77010000001 | 12:00 | You have used 8000 of 10000 MB. |

  Scenario: The count and the warning start afresh on the billing day, not on the first
    When "usage" receives:
      | at                      | msisdn      | megabytes |
      | 2025-03-14 23:59:59.999 | 77010000001 | 8100      |
      | 2025-03-15 00:00        | 77010000001 | 5000      |
      | 2025-03-31 12:00        | 77010000001 | 3200      |
      | 2025-04-14 23:59:59.999 | 77010000001 | 9000      |
    Then these notifications are sent:
      | time                    | used |
      | 2025-03-14 23:59:59.999 | 8100 |
      | 2025-03-31 12:00        | 8200 |

  Scenario: In a short month, a cycle from the 31st starts on the last day
    When "usage" receives:
      | at               | msisdn      | megabytes |
      | 2025-04-29 23:00 | 77010000002 | 7000      |
      | 2025-04-30 00:00 | 77010000002 | 4000      |
      | 2025-05-30 23:00 | 77010000002 | 4000      |
    Then these notifications are sent:
      | time             | used |
      | 2025-05-30 23:00 | 8000 |

  Scenario: Without a plan there is no allowance
    When "usage" receives:
      | msisdn      | megabytes |
      | 77010000003 | 50000     |
      | 77010000009 | 50000     |
    Then no notification is sent

  Scenario: A report that is over five minutes late is set aside, and counted
    When "usage" receives:
      | at    | @arrival | msisdn      | megabytes |
      | 11:00 | 11:05    | 77010000001 | 8000      |
      | 11:00 | 11:06    | 77010000002 | 8000      |
    Then 1 event is late
    And these notifications are sent:
      | to          |
      | 77010000001 |
