Feature: Unpaid orders
  An order of 20 or more that is not paid within 30 minutes earns a reminder by
  email. Orders are keyed by customer and payments by order.

  Background:
    Given the time is "2025-03-03 09:00"
    And I submit the trigger "unpaid-order"

  Scenario: The reminder names what was ordered
    When "orders" receives:
      """
      {
        "orderId": "o-1",
        "placedAt": "2025-03-03T09:00:00+01:00",
        "customer": {"id": "c-1", "email": "c-1@example.com"},
        "items": [{"name": "Tea", "quantity": 3, "price": 12.50}, {"name": "Cup", "price": 19.99}]
      }
      """
    And 29 minutes pass
    Then no notification is sent
    When 2 minutes pass
    Then these notifications are sent:
      | to              | time  | total | text                                      |
      | c-1@example.com | 09:30 | 57.49 | Order o-1 is waiting for 57.49: Tea, Cup. |
    And nothing is waiting

  Scenario: Only a captured payment for that order, within 30 minutes, prevents the reminder
    Given "orders" receives 4 events, one every 0s:
      | placedAt | orderId | customer.id | customer.email  | items                                |
      | 09:00    | o-{i}   | c-1         | c-1@example.com | [{"name": "Kettle", "price": 89.00}] |
    When "payments" receives:
      | at           | orderId | status   |
      | 09:05        | o-1     | DECLINED |
      | 09:05        | o-2     | DECLINED |
      | 09:06        | o-2     | CAPTURED |
      | 09:29:59.999 | o-3     | CAPTURED |
      | 09:30        | o-4     | CAPTURED |
    Then these notifications are sent:
      | order |
      | o-1   |
      | o-4   |

  Scenario: A payment that overtakes its order on the way still counts
    When "payments" receives:
      | at       | orderId | status   |
      | 09:00:20 | o-1     | CAPTURED |
    And "orders" receives:
      | placedAt | orderId | customer.id | customer.email  | items                                |
      | 09:00:05 | o-1     | c-1         | c-1@example.com | [{"name": "Kettle", "price": 89.00}] |
    And 1 hour passes
    Then no notification is sent

  Scenario: Small orders, cash on delivery and customers with no address are left alone
    When "orders" receives:
      | orderId | customer.id | customer.email  | payBy            | items                                |
      | o-1     | c-1         | c-1@example.com | CARD             | [{"name": "Cup", "price": 19.99}]    |
      | o-2     | c-2         | c-2@example.com | TRANSFER         | [{"name": "Mug", "price": 20.00}]    |
      | o-3     | c-3         | c-3@example.com | CASH_ON_DELIVERY | [{"name": "Kettle", "price": 89.00}] |
      | o-4     | c-4         |                 | CARD             | [{"name": "Kettle", "price": 89.00}] |
    And 1 hour passes
    Then these notifications are sent:
      | order |
      | o-2   |

  Scenario: While the payments are silent, nobody is reminded by mistake
    Given the generator for "payments" stops
    When "orders" receives:
      | placedAt | orderId | customer.id | customer.email  | items                                |
      | 09:00    | o-1     | c-1         | c-1@example.com | [{"name": "Kettle", "price": 89.00}] |
    And 1 hour passes
    Then no notification has been sent yet
    And the watermark is held by "payments"
    When the generator for "payments" starts
    Then 1 notification is sent
