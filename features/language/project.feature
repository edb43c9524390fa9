Feature: A project: sources, schemas and mistakes

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: A source with no time field is dated by the record's timestamp
    Given I submit the trigger:
      """
      id: seen
      source: clicks
      notify: {channel: push, fields: {page: page}}
      """
    When "clicks" receives:
      | @time | user | page |
      | 10:07 | ann  | home |
    Then these notifications are sent:
      | to  | time  | page |
      | ann | 10:07 | home |

  Scenario: Lateness is 30 seconds unless it is stated
    Given I submit the trigger "counter"
    When "orders" receives:
      | at           | user |
      | 10:01:00     | ann  |
      | 10:00:30     | ann  |
      | 10:00:29.999 | ann  |
    Then 1 event is late
    And 2 notifications are sent

  Scenario: Every simple type goes through Avro unchanged
    Given the platform:
      """
      sources:
        all:
          key: s
          fields: {s: string, i: int, f: float, d: decimal, b: bool, t: timestamp, p: duration, n: "int?"}
      channels:
        push: {}
      """
    And I submit the trigger:
      """
      id: echo
      source: all
      notify: {channel: push, fields: {i: i, f: f, d: d, b: b, t: t, p: p, n: n}}
      """
    When "all" receives:
      | s | i                 | f    | d     | b    | t                       | p     | n |
      | a | -9007199254740993 | 0.25 | 12.50 | true | 2025-03-01 08:00:00.250 | 1h30m |   |
    Then these notifications are sent:
      | to | i                 | f    | d    | b    | t                        | p   | n |
      | a  | -9007199254740993 | 0.25 | 12.5 | true | 2025-03-01T08:00:00.250Z | 90m |   |

  Scenario: Lists, maps, enums and nested records come from an Avro schema
    Given I submit the trigger:
      """
      id: chatty
      source: devices
      steps:
        - filter: kind == "TABLET" and "chat" in apps and labels["os"] == "linux" and owner.age >= 18
      notify: {channel: push, fields: {apps: apps, price: price}}
      """
    When "devices" receives:
      | owner.id | owner.age | kind   | apps            | labels          | price |
      | ann      | 30        | TABLET | ["chat", "map"] | {"os": "linux"} | 99.9  |
      | bob      | 17        | TABLET | ["chat"]        | {"os": "linux"} |       |
      | cy       | 30        | PHONE  | ["chat"]        | {"os": "linux"} |       |
    Then these notifications are sent:
      | to  | apps           | price |
      | ann | ["chat","map"] | 99.90 |

  Scenario: The time zone gives the meaning of a time without an offset
    Given I submit the trigger "thanks"
    When "orders" receives:
      | at               | user |
      | 2025-03-03 10:30 | ann  |
    Then these notifications are sent:
      | time                 |
      | 2025-03-03T09:30:00Z |

  Scenario: An unknown key is an error that names the nearest known one
    Then this trigger is rejected with "did you mean "count"?":
      """
      id: typo
      source: orders
      steps:
        - limit: {cuont: 1}
      notify: {channel: push}
      """

  Scenario: An unknown source or channel is rejected
    Then this trigger is rejected with "orders":
      """
      id: typo
      source: ordres
      notify: {channel: push}
      """
    And this trigger is rejected with "push":
      """
      id: typo
      source: orders
      notify: {channel: psh}
      """

  Scenario: Expressions are type-checked when a trigger is submitted
    Then this trigger is rejected with "decimal":
      """
      id: wrong
      source: orders
      steps:
        - filter: shop > amount
      notify: {channel: push}
      """

  Scenario: An expression that YAML's braces split at its commas is named as that
    Then this trigger is rejected with "comma":
      """
      id: split
      source: orders
      steps:
        - set: {most: max(amount, 10)}
      notify: {channel: push}
      """

  Scenario: A new name may not hide another
    Then this trigger is rejected with "amount":
      """
      id: hides
      source: orders
      steps:
        - set: {amount: 1}
      notify: {channel: push}
      """
