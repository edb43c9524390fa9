Feature: A reminder for unpaid orders
  `weir steps` lists all that a scenario can say.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "unpaid-order"

  Scenario: Only the unpaid order gets a reminder
    When "orders" receives:
      | at    | customerId | orderId | amount |
      | 10:00 | ann        | A-1     | 19.90  |
      | 10:01 | bob        | B-1     | 45.00  |
    And "payments" receives:
      | at    | customerId | orderId |
      | 10:20 | bob        | B-1     |
    Then no notification is sent
    When 1 hour passes
    Then these notifications are sent:
      | to  | time  | text                           |
      | ann | 10:30 | Order A-1 is waiting for 19.90 |

  Scenario: One reminder a day, also across a crash
    When "orders" receives 3 events, one every 1m:
      | customerId | orderId | amount |
      | ann        | A-{i}   | 5      |
    And the engine crashes
    And 1 hour passes
    Then 1 notification is sent
    And nothing is waiting
