Feature: The steps of a trigger, other than windows and patterns

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: A step sees only what reaches it
    Given I submit the trigger:
      """
      id: big
      source: orders
      steps:
        - filter: amount > 10
        - previous: {set: {before: amount}}
      notify: {channel: push, fields: {amount: amount, before: before}}
      """
    When "orders" receives:
      | user | amount |
      | ann  | 20     |
      | ann  | 5      |
      | ann  | 30     |
    Then these notifications are sent:
      | amount | before |
      | 20     |        |
      | 30     | 20     |

  Scenario: With several sources, a field that an event's source lacks is nil
    Given I submit the trigger:
      """
      id: either
      source: [orders, payments]
      steps:
        - set: {from: source()}
      notify: {channel: push, fields: {from: from, amount: amount, paid: paid}}
      """
    When these events happen:
      | @source  | user | amount | paid |
      | orders   | ann  | 5      |      |
      | payments | ann  |        | 7    |
    Then these notifications are sent:
      | from     | amount | paid |
      | orders   | 5      |      |
      | payments |        | 7    |

  Scenario: set adds values
    Given I submit the trigger:
      """
      id: net
      source: orders
      steps:
        - set: {tax: amount * 0.23}
        - set: {gross: amount + tax}
      notify: {channel: push, fields: {gross: gross}}
      """
    When "orders" receives:
      | user | amount |
      | ann  | 100    |
    Then these notifications are sent:
      | gross |
      | 123   |

  Scenario: One trigger can use several keys
    Given I submit the trigger:
      """
      id: firsts
      source: orders
      steps:
        - limit: {count: 1}
        - limit: {count: 2, by: shop}
      notify: {channel: push}
      """
    When "orders" receives:
      | user | shop |
      | ann  | a    |
      | ann  | a    |
      | bob  | a    |
      | cy   | a    |
      | dan  | b    |
    Then these notifications are sent:
      | to  |
      | ann |
      | bob |
      | dan |

  Scenario: by may be a list
    Given I submit the trigger:
      """
      id: pairs
      source: orders
      steps:
        - limit: {count: 1, by: [user, shop]}
      notify: {channel: push, fields: {shop: shop}}
      """
    When "orders" receives:
      | user | shop |
      | ann  | a    |
      | ann  | b    |
      | ann  | a    |
      | bob  | a    |
    Then these notifications are sent:
      | to  | shop |
      | ann | a    |
      | ann | b    |
      | bob | a    |

  Scenario: A nil by fails the event
    Given I submit the trigger:
      """
      id: per-shop
      source: orders
      steps:
        - limit: {count: 1, by: shop}
      notify: {channel: push}
      """
    When "orders" receives:
      | user | shop |
      | ann  |      |
    Then no notification is sent
    And 1 event has failed with "nil"

  Scenario: previous is nil for the first event, and when the last one is as old as within
    Given I submit the trigger:
      """
      id: change
      source: orders
      steps:
        - previous: {set: {before: amount}, within: 10m}
      notify: {channel: push, fields: {amount: amount, before: before}}
      """
    When "orders" receives:
      | at           | user | amount |
      | 10:00        | ann  | 1      |
      | 10:09:59.999 | ann  | 2      |
      | 10:19:59.999 | ann  | 3      |
    Then these notifications are sent:
      | amount | before |
      | 1      |        |
      | 2      | 1      |
      | 3      |        |

  Scenario: limit passes the first events of each calendar period
    Given I submit the trigger:
      """
      id: hourly
      source: orders
      steps:
        - limit: {count: 2, per: 1h}
      notify: {channel: push}
      """
    When "orders" receives:
      | at           | user |
      | 10:57        | ann  |
      | 10:58        | ann  |
      | 10:59:59.999 | ann  |
      | 11:00        | ann  |
    Then these notifications are sent:
      | time  |
      | 10:57 |
      | 10:58 |
      | 11:00 |

  Scenario: limit without a period is for ever
    Given I submit the trigger:
      """
      id: once
      source: orders
      steps:
        - limit: {count: 1}
      notify: {channel: push}
      """
    When "orders" receives:
      | user |
      | ann  |
    And 400 days pass
    And "orders" receives:
      | user |
      | ann  |
    Then 1 notification is sent

  Scenario: cooldown passes one, then none for its duration
    Given I submit the trigger:
      """
      id: calm
      source: orders
      steps:
        - cooldown: {for: 10m}
      notify: {channel: push}
      """
    When "orders" receives:
      | at           | user |
      | 10:00        | ann  |
      | 10:09:59.999 | ann  |
      | 10:10        | ann  |
      | 10:15        | ann  |
    Then these notifications are sent:
      | time  |
      | 10:00 |
      | 10:10 |

  Scenario: cooldown by an id removes duplicates
    Given I submit the trigger:
      """
      id: unique
      source: orders
      steps:
        - cooldown: {for: 1h, by: id}
      notify: {channel: push, fields: {order: id}}
      """
    When "orders" receives:
      | user | id |
      | ann  | 1  |
      | ann  | 1  |
      | ann  | 2  |
    Then these notifications are sent:
      | order |
      | 1     |
      | 2     |

  Scenario: delay goes on later, and now() is the time at each step
    Given I submit the trigger:
      """
      id: later
      source: orders
      steps:
        - set: {ordered: now()}
        - delay: 2h
        - set: {waited: now() - ordered}
      notify: {channel: push, fields: {waited: waited}}
      """
    When "orders" receives:
      | user |
      | ann  |
    And 119 minutes pass
    And 59999 milliseconds pass
    Then no notification is sent
    When 1 millisecond passes
    Then these notifications are sent:
      | time  | waited |
      | 12:00 | 2h     |
    And nothing is waiting

  Scenario: A holdout's notifications are withheld
    Given I submit the trigger:
      """
      id: all-out
      source: orders
      steps:
        - holdout: {percent: 100}
      notify: {channel: push}
      """
    And I submit the trigger:
      """
      id: none-out
      source: orders
      steps:
        - holdout: {percent: 0}
      notify: {channel: push}
      """
    When "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | trigger  |
      | none-out |
    And these notifications are withheld:
      | trigger | reason  |
      | all-out | holdout |

  Scenario: A holdout is about its share of the keys
    Given I submit the trigger:
      """
      id: half
      source: orders
      steps:
        - holdout: {percent: 50, salt: spring}
      notify: {channel: push}
      """
    When "orders" receives 400 events, one every 1ms:
      | user     |
      | user-{i} |
    And 1 minute passes
    Then the metric "notifications" is at least 160
    And the metric "notifications" is at most 240
