Feature: The daily budget
  An advertiser hears at once, and once a day, that a campaign has spent its budget.

  Background:
    Given the time is "2025-03-03 12:00"
    And I submit the trigger "budget-spent"
    And "campaigns" receives:
      | id    | advertiser | dailyBudget |
      | shoes | adv-1      | 100.00      |
      | socks | adv-1      | 100.00      |
      | brand | adv-2      |             |

  Scenario: The alert comes with the event that reaches the budget
    When "traffic" receives:
      | at    | eventId | deviceId | ad.campaign | cost    |
      | 12:01 | e-1     | d-1      | shoes       | 99.9999 |
      | 12:02 | e-2     | d-1      | socks       | 50      |
      | 12:03 | e-3     | d-2      | shoes       | 0.0001  |
      | 12:04 | e-4     | d-3      | shoes       | 5       |
      | 12:05 | e-5     | d-2      | socks       | 60      |
    Then these notifications are sent:
      | to    | time  | text                                    |
      | adv-1 | 12:03 | shoes has spent 100.00 of 100.00 today. |
      | adv-1 | 12:05 | socks has spent 110.00 of 100.00 today. |

  Scenario Outline: An event that is sent again within ten minutes is not charged again
    When "traffic" receives:
      | at      | eventId | deviceId | ad.campaign | cost |
      | 12:01   | e-1     | d-1      | shoes       | 60   |
      | <again> | e-1     | d-2      | shoes       | 60   |
    Then <outcome> is sent

    Examples:
      | again        | outcome         |
      | 12:10:59.999 | no notification |
      | 12:11        | 1 notification  |

  Scenario: Spending and the alert start afresh at midnight
    When "traffic" receives:
      | at                      | eventId | deviceId | ad.campaign | cost |
      | 2025-03-03 12:01        | e-1     | d-1      | shoes       | 100  |
      | 2025-03-03 23:59:59.999 | e-2     | d-1      | shoes       | 100  |
      | 2025-03-04 00:00        | e-3     | d-1      | shoes       | 60   |
      | 2025-03-04 23:59:59.999 | e-4     | d-1      | shoes       | 40   |
    Then these notifications are sent:
      | time                    |
      | 2025-03-03 12:01        |
      | 2025-03-04 23:59:59.999 |

  Scenario: An alert in the morning is the only one that day
    When "traffic" receives:
      | at               | eventId | deviceId | ad.campaign | cost |
      | 2025-03-04 00:00 | e-1     | d-1      | shoes       | 100  |
      | 2025-03-04 23:59 | e-2     | d-1      | shoes       | 1    |
    Then 1 notification is sent

  Scenario: A campaign with no budget, or one that is unknown, raises no alert
    When "traffic" receives:
      | eventId | deviceId | ad.campaign | cost |
      | e-1     | d-1      | brand       | 5000 |
      | e-2     | d-1      | other       | 5000 |
    Then no notification is sent
