Feature: A bonus for spending more
  While a promotion is active, a customer earns its bonus by spending more than
  10 above their previous transaction. Each hour, a customer can earn one bonus
  and a promotion can give 50. Two triggers do this: one reads the promotions
  from a table, the other asks a service.

  Background:
    Given the time is "2025-03-03 10:00"
    And "promotions" receives:
      | eventType | code | active |
      | PURCHASE  | P1   | true   |
      | DEPOSIT   | D1   | true   |
      | TRANSFER  | T1   | false  |
    And the service "campaigns" answers:
      | key      | code | active |
      | PURCHASE | P1   | true   |
      | DEPOSIT  | D1   | true   |
      | TRANSFER | T1   | false  |

  Scenario Outline: Exactly 10 more is not enough, and a first transaction has nothing to beat
    Given I submit the trigger "<trigger>"
    When "transactions" receives:
      | customerId | amount |
      | c-1        | 6.01   |
      | c-1        | 16.01  |
      | c-2        | 6.01   |
      | c-2        | 16.02  |
      | c-3        | 500.00 |
    Then these notifications are sent:
      | to  | code | text              |
      | c-2 | P1   | Bonus P1 is yours |

    Examples:
      | trigger             |
      | promo-bonus         |
      | promo-bonus-service |

  Scenario Outline: A promotion that is switched off gives nothing, and uses up nothing
    Given I submit the trigger "<trigger>"
    When "transactions" receives:
      | customerId | eventType | amount |
      | c-1        | PURCHASE  | 5      |
      | c-1        | TRANSFER  | 20     |
      | c-1        | DEPOSIT   | 40     |
    Then these notifications are sent:
      | code |
      | D1   |

    Examples:
      | trigger             |
      | promo-bonus         |
      | promo-bonus-service |

  Scenario Outline: A customer earns one bonus in each hour of the clock
    Given I submit the trigger "<trigger>"
    When "transactions" receives:
      | at           | customerId | amount |
      | 10:01        | c-1        | 5      |
      | 10:02        | c-1        | 20     |
      | 10:59:59.999 | c-1        | 40     |
      | 11:00        | c-1        | 60     |
    Then these notifications are sent:
      | time  |
      | 10:02 |
      | 11:00 |

    Examples:
      | trigger             |
      | promo-bonus         |
      | promo-bonus-service |

  Scenario Outline: The 51st customer of an hour is too late for that promotion only
    Given I submit the trigger "<trigger>"
    And "transactions" receives 53 events, one every 1s:
      | customerId | amount |
      | c-{i}      | 5      |
    When "transactions" receives 50 events, one every 1s:
      | customerId | amount |
      | c-{i}      | 20     |
    Then 50 notifications are sent
    When "transactions" receives:
      | at           | customerId | eventType | amount |
      | 10:59:59.999 | c-51       | PURCHASE  | 20     |
      | 10:59:59.999 | c-52       | DEPOSIT   | 20     |
      | 11:00        | c-53       | PURCHASE  | 20     |
    Then these notifications are sent:
      | to   | code |
      | c-52 | D1   |
      | c-53 | P1   |

    Examples:
      | trigger             |
      | promo-bonus         |
      | promo-bonus-service |

  Scenario: With the table, a transaction sees the promotion of its own time
    Given I submit the trigger "promo-bonus"
    And "transactions" receives 2 events, one every 1s:
      | customerId | amount |
      | c-{i}      | 5      |
    When "promotions" receives:
      | @time | eventType | code | active |
      | 10:05 | PURCHASE  | P2   | true   |
    And "transactions" receives:
      | at           | customerId | amount |
      | 10:05:00     | c-1        | 20     |
      | 10:04:59.999 | c-2        | 20     |
    Then these notifications are sent:
      | to  | code |
      | c-1 | P2   |
      | c-2 | P1   |

  Scenario: With the table, a promotion that nobody renews ends after ten days
    Given I submit the trigger "promo-bonus"
    And "promotions" receives:
      | @time | eventType | code | active |
      | 10:30 | PURCHASE  | P2   | true   |
    When "transactions" receives:
      | at                      | customerId | amount |
      | 2025-03-13 10:00        | c-1        | 5      |
      | 2025-03-13 10:00        | c-2        | 5      |
      | 2025-03-13 10:29:59.999 | c-1        | 20     |
      | 2025-03-13 10:30        | c-2        | 20     |
    Then these notifications are sent:
      | to  |
      | c-1 |

  Scenario: With the service, an outage delays the bonus and is never taken for no promotion
    Given I submit the trigger "promo-bonus-service"
    And the service "campaigns" goes down
    When "transactions" receives:
      | customerId | amount |
      | c-1        | 5      |
      | c-1        | 20     |
    And 5 minutes pass
    Then no notification has been sent yet
    When the service "campaigns" comes back
    Then 1 notification is sent
