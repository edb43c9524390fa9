Feature: Thanks for a big order
  This sets no clock, so it also runs on `weir up`, with `weir test --on live --url ...`.

  Scenario: Only a customer's first big order gets thanks
    Given I submit the trigger "big-order"
    When "orders" receives:
      | customerId | orderId | amount |
      | ann        | A-1     | 120.00 |
      | bob        | B-1     | 45.00  |
      | ann        | A-2     | 300.00 |
    Then these notifications are sent:
      | to  | text                    |
      | ann | Thank you for order A-1 |
