Feature: Expressions

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario Outline: <expression>
    Given I submit the trigger:
      """
      id: value
      source: orders
      steps:
        - set: {result: '<expression>'}
      notify: {channel: push, fields: {result: result}}
      """
    When "orders" receives:
      | at               | user | amount | shop |
      | 2025-03-03 23:30 | ann  | 12.50  |      |
    Then these notifications are sent:
      | result   |
      | <result> |

    Examples:
      | expression                                  | result |
      | 16.01 - 6.01 > 10                           | false  |
      | 0.1 + 0.2 == 0.3                            | true   |
      | 7 / 2                                       | 3.5    |
      | now() - at                                  | 0s     |
      | at + duration("1h") - at                    | 1h     |
      | day + 1                                     |        |
      | day ?? 5                                    | 5      |
      | day > 0                                     | false  |
      | day != 1                                    | false  |
      | day == nil                                  | true   |
      | day != nil                                  | false  |
      | not (day > 0)                               | true   |
      | key()                                       | ann    |
      | source()                                    | orders |
      | hour(at)                                    | 23     |
      | weekday(at)                                 | 1      |
      | date(at) == date(at + duration("29m"))      | true   |
      | date(at) == date(at + duration("30m"))      | false  |
      | round(distance(52.23, 21.01, 50.06, 19.94)) | 253    |
      | upper(user)                                 | ANN    |
      | user startsWith "a"                         | true   |
      | len([1, 2, 3])                              | 3      |
      | user in ["ann", "bob"]                      | true   |
      | abs(-amount)                                | 12.5   |

  Scenario: A comparison with the previous value does not fire on a first event
    Given I submit the trigger:
      """
      id: moved
      source: orders
      steps:
        - previous: {set: {before: shop}}
        - filter: shop != before
      notify: {channel: push, fields: {shop: shop}}
      """
    When "orders" receives:
      | user | shop |
      | ann  | a    |
      | ann  | a    |
      | ann  | b    |
    Then these notifications are sent:
      | shop |
      | b    |

  Scenario: In a text nil is empty, a decimal keeps its scale and a time is local
    Given I submit the trigger:
      """
      id: words
      source: orders
      notify: {channel: push, text: "[{{ shop }}] {{ amount }} {{ at }}"}
      """
    When "orders" receives:
      | user | amount | shop |
      | ann  | 12.50  |      |
    Then these notifications are sent:
      | text                         |
      | [] 12.50 2025-03-03 10:00:00 |

  Scenario: An error at run time fails the event for that trigger only
    Given I submit the trigger:
      """
      id: ratio
      source: orders
      steps:
        - filter: 10 / amount > 1
      notify: {channel: push}
      """
    And I submit the trigger "thanks"
    When "orders" receives:
      | user | amount |
      | ann  | 0      |
    Then these notifications are sent:
      | trigger |
      | thanks  |
    And 1 event has failed with "division by zero"

  Scenario: Times and durations have the methods that expr-lang gives them
    Given I submit the trigger:
      """
      id: gap
      source: orders
      steps:
        - previous: {set: {before: at}}
        - filter: (at - before).Minutes() > 60
      notify: {channel: push, text: "{{ (at - before).Hours() }} {{ seconds(at - before) }} {{ at.Hour() }}"}
      """
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
      | 11:00 | ann  |
      | 12:30 | ann  |
    Then these notifications are sent:
      | text        |
      | 1.5 5400 12 |
