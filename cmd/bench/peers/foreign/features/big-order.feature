Feature: Thanks for a big order, from Flink
  The job keeps its state, so each scenario has customers of its own.

  Scenario: Only a customer's first big order gets thanks
    When "orders" receives:
      | customerId | orderId | amount |
      | ann        | A-1     | 120.00 |
      | bob        | B-1     | 45.00  |
      | ann        | A-2     | 300.00 |
    Then these notifications are sent:
      | to  | text                    | amount |
      | ann | Thank you for order A-1 | 120.00 |

  Scenario: A cent is missing
    When "orders" receives:
      | customerId | orderId | amount |
      | cid        | C-1     | 98.99  |
    Then no notification is sent
