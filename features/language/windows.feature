Feature: Windows and aggregates

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: A sliding window holds this event and those less than its length old
    Given I submit the trigger "counter"
    When "orders" receives:
      | at           | user |
      | 10:00        | ann  |
      | 10:59:59.999 | ann  |
      | 11:00        | ann  |
      | 11:00        | bob  |
    Then these notifications are sent:
      | to  | time         | nth |
      | ann | 10:00        | 1   |
      | ann | 10:59:59.999 | 2   |
      | ann | 11:00        | 2   |
      | bob | 11:00        | 1   |

  Scenario: A tumbling window passes every event with the running values
    Given I submit the trigger:
      """
      id: running
      source: orders
      steps:
        - window: {tumbling: 1h, set: {total: sum(amount)}}
      notify: {channel: push, fields: {total: total}}
      """
    When "orders" receives:
      | at    | user | amount |
      | 10:10 | ann  | 1      |
      | 10:50 | ann  | 2      |
      | 11:00 | ann  | 4      |
    Then these notifications are sent:
      | time  | total |
      | 10:10 | 1     |
      | 10:50 | 3     |
      | 11:00 | 4     |

  Scenario: A tumbling window that emits on close passes its last event, after those of its last millisecond
    Given I submit the trigger:
      """
      id: hourly
      source: orders
      steps:
        - window: {tumbling: 1h, emit: close, set: {total: sum(amount)}}
      notify: {channel: push, fields: {amount: amount, total: total}}
      """
    When "orders" receives:
      | at           | user | amount |
      | 10:10        | ann  | 1      |
      | 10:59:59.999 | ann  | 2      |
    Then these notifications are sent:
      | time         | amount | total |
      | 10:59:59.999 | 2      | 3     |
    And nothing is waiting

  Scenario: Hopping windows overlap, and empty ones give nothing
    Given I submit the trigger:
      """
      id: hops
      source: orders
      steps:
        - window: {hopping: 20m, every: 10m, set: {orders: count()}}
      notify: {channel: push, fields: {orders: orders}}
      """
    When "orders" receives:
      | at    | user |
      | 10:05 | ann  |
      | 10:15 | ann  |
    And 2 hours pass
    Then these notifications are sent:
      | time         | orders |
      | 10:09:59.999 | 1      |
      | 10:19:59.999 | 2      |
      | 10:29:59.999 | 1      |
    And nothing is waiting

  Scenario: A session ends its gap after its last event
    Given I submit the trigger:
      """
      id: visit
      source: orders
      steps:
        - window: {session: 5m, emit: close, set: {orders: count()}}
      notify: {channel: push, fields: {amount: amount, orders: orders}}
      """
    When "orders" receives:
      | at           | user | amount |
      | 10:00        | ann  | 1      |
      | 10:04:59.999 | ann  | 2      |
      | 10:09:59.999 | ann  | 3      |
    And 1 hour passes
    Then these notifications are sent:
      | time         | amount | orders |
      | 10:09:59.999 | 2      | 2      |
      | 10:14:59.999 | 3      | 1      |

  Scenario: A session passes every event unless it emits on close
    Given I submit the trigger:
      """
      id: visit
      source: orders
      steps:
        - window: {session: 5m, set: {orders: count()}}
      notify: {channel: push, fields: {orders: orders}}
      """
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
      | 10:04 | ann  |
      | 10:09 | ann  |
    Then these notifications are sent:
      | time  | orders |
      | 10:00 | 1      |
      | 10:04 | 2      |
      | 10:09 | 1      |

  Scenario: After a window that closes by another key, the recipient must be named
    Then this trigger is rejected with "to":
      """
      id: takings
      source: orders
      steps:
        - window: {tumbling: 1h, by: shop, emit: close, set: {total: sum(amount)}}
      notify: {channel: push}
      """
    When I submit the trigger:
      """
      id: takings
      source: orders
      steps:
        - window: {tumbling: 1h, by: shop, emit: close, set: {total: sum(amount)}}
      notify: {channel: push, to: shop, fields: {total: total}}
      """
    And "orders" receives:
      | user | shop | amount |
      | ann  | a    | 1      |
      | bob  | a    | 2      |
    And 1 hour passes
    Then these notifications are sent:
      | to | total |
      | a  | 3     |

  Scenario Outline: <aggregate> skips nil
    Given I submit the trigger:
      """
      id: sums
      source: orders
      steps:
        - window: {tumbling: 1h, emit: close, set: {result: <aggregate>}}
      notify: {channel: push, fields: {result: result}}
      """
    When "orders" receives:
      | user | amount |
      | ann  |        |
      | ann  | 4      |
      | ann  | 1      |
      | ann  | 4      |
      | ann  | 3      |
      | ann  |        |
      | bob  |        |
    And 1 hour passes
    Then these notifications are sent:
      | to  | result          |
      | ann | <of 4, 1, 4, 3> |
      | bob | <of no values>  |

    Examples:
      | aggregate         | of 4, 1, 4, 3 | of no values |
      | count()           | 6             | 1            |
      | count(amount > 3) | 2             | 0            |
      | sum(amount)       | 12            |              |
      | avg(amount)       | 3             |              |
      | min(amount)       | 1             |              |
      | max(amount)       | 4             |              |
      | first(amount)     | 4             |              |
      | last(amount)      | 3             |              |
      | distinct(amount)  | 3             | 0            |
      | list(amount)      | [4, 1, 4, 3]  | []           |
      | median(amount)    | 3.5           |              |

  Scenario: stddev is 0 for equal values, and nil for none
    Given I submit the trigger:
      """
      id: spread
      source: orders
      steps:
        - window: {tumbling: 1h, emit: close, set: {spread: stddev(amount)}}
      notify: {channel: push, fields: {spread: spread}}
      """
    When "orders" receives:
      | user | amount |
      | ann  | 4      |
      | ann  | 4      |
      | bob  |        |
    And 1 hour passes
    Then these notifications are sent:
      | to  | spread |
      | ann | 0      |
      | bob |        |

  Scenario: A hopping window of whole days follows the local calendar
    Given I submit the trigger:
      """
      id: two-days
      source: orders
      steps:
        - window: {hopping: 2d, every: 1d, set: {placed: count()}}
      notify: {channel: push, fields: {placed: placed}}
      """
    When "orders" receives:
      | at               | user |
      | 2025-10-25 00:30 | ann  |
      | 2025-10-26 23:30 | ann  |
    And 3 days pass
    Then these notifications are sent:
      | time                    | placed |
      | 2025-10-25 23:59:59.999 | 1      |
      | 2025-10-26 23:59:59.999 | 2      |
      | 2025-10-27 23:59:59.999 | 1      |
