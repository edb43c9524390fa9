Feature: The rules of time

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario Outline: Results do not depend on arrival order, workers or crashes
    Given I submit the trigger "counter"
    When "orders" receives:
      | at             | user | amount   |
      | 10:00:<first>  | ann  | <first>  |
      | 10:00:<second> | ann  | <second> |
    And <fault>
    And "orders" receives:
      | at            | user | amount  |
      | 10:00:<third> | ann  | <third> |
    Then these notifications are sent:
      | amount | nth |
      | 10     | 1   |
      | 20     | 2   |
      | 30     | 3   |

    Examples:
      | first | second | third | fault                             |
      | 10    | 20     | 30    | 1 millisecond passes              |
      | 30    | 20     | 10    | the engine crashes                |
      | 20    | 30     | 10    | the engine is scaled to 4 workers |

  Scenario: At one time, timers come before events
    Given I submit the trigger:
      """
      id: again
      source: orders
      steps:
        - not_followed_by: {source: orders, within: 1m}
      notify: {channel: push}
      """
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
      | 10:01 | ann  |
    Then these notifications are sent:
      | time  |
      | 10:01 |

  Scenario: At one time, table rows come before events
    Given I submit the trigger:
      """
      id: city
      source: orders
      steps:
        - lookup: {from: shops, by: shop, as: s}
        - filter: s != nil
      notify: {channel: push}
      """
    When these events happen:
      | @source | @time | user | shop | city |
      | orders  | 10:01 | ann  | a    |      |
      | shops   | 10:01 |      | a    | Lodz |
    Then 1 notification is sent

  Scenario: At one time, events go by source name, key and arrival
    Given I submit the trigger:
      """
      id: order
      source: [payments, orders]
      steps:
        - window: {sliding: 1h, by: '"all"', set: {nth: count()}}
      notify: {channel: push, fields: {nth: nth, order: id}}
      """
    When these events happen:
      | @source  | at    | user | id |
      | payments | 10:00 | ann  | d  |
      | orders   | 10:00 | bob  | b  |
      | orders   | 10:00 | bob  | c  |
      | orders   | 10:00 | ann  | a  |
    Then these notifications are sent:
      | order | nth |
      | a     | 1   |
      | b     | 2   |
      | c     | 3   |
      | d     | 4   |

  Scenario: At one time, events that start a trigger come before those that it waits for
    Given I submit the trigger:
      """
      id: paid
      source: orders
      steps:
        - followed_by: {source: payments, within: 1m}
      notify: {channel: push}
      """
    When these events happen:
      | @source  | at    | user |
      | payments | 10:00 | ann  |
      | orders   | 10:00 | ann  |
    Then 1 notification is sent

  Scenario: Windows that close together go by key
    Given I submit the trigger:
      """
      id: first
      source: orders
      steps:
        - window: {tumbling: 1h, emit: close, set: {orders: count()}}
        - limit: {count: 1, by: '"all"'}
      notify: {channel: push}
      """
    When "orders" receives:
      | user |
      | cy   |
      | ann  |
      | bob  |
    And 1 hour passes
    Then these notifications are sent:
      | to  |
      | ann |

  Scenario: A week starts on Monday
    Given I submit the trigger:
      """
      id: weekly
      source: orders
      steps:
        - limit: {count: 1, per: 1w}
      notify: {channel: push}
      """
    When "orders" receives:
      | at               | user |
      | 2025-03-04 00:00 | ann  |
      | 2025-03-09 23:59 | ann  |
      | 2025-03-10 00:00 | ann  |
    Then these notifications are sent:
      | time             |
      | 2025-03-04 00:00 |
      | 2025-03-10 00:00 |

  Scenario: A month starts on the first, or on the day that starts gives
    Given I submit the trigger:
      """
      id: calendar
      source: orders
      steps:
        - limit: {count: 1, per: 1mo}
      notify: {channel: push}
      """
    And I submit the trigger:
      """
      id: cycle
      source: orders
      steps:
        - limit: {count: 1, per: 1mo, starts: day}
      notify: {channel: push}
      """
    When "orders" receives:
      | at         | user | day |
      | 2025-03-14 | ann  | 15  |
      | 2025-03-15 | ann  | 15  |
      | 2025-04-01 | ann  | 15  |
    Then these notifications are sent:
      | trigger  | time       |
      | calendar | 2025-03-14 |
      | cycle    | 2025-03-14 |
      | cycle    | 2025-03-15 |
      | calendar | 2025-04-01 |

  Scenario: A period must divide a day
    Then this trigger is rejected with "7h":
      """
      id: odd
      source: orders
      steps:
        - limit: {count: 1, per: 7h}
      notify: {channel: push}
      """

  Scenario: A day can have 23 hours
    Given I submit the trigger:
      """
      id: daily
      source: orders
      steps:
        - window: {tumbling: 1d, emit: close, set: {orders: count()}}
      notify: {channel: push}
      """
    When "orders" receives:
      | at               | user |
      | 2025-03-30 00:00 | ann  |
    And 23 hours pass
    Then these notifications are sent:
      | time                    |
      | 2025-03-30 23:59:59.999 |

  Scenario: A repeated hour is two periods
    Given I submit the trigger:
      """
      id: hourly
      source: orders
      steps:
        - limit: {count: 1, per: 1h}
      notify: {channel: push}
      """
    When "orders" receives:
      | at                        | user |
      | 2025-10-26T02:30:00+02:00 | ann  |
      | 2025-10-26T02:45:00+02:00 | ann  |
      | 2025-10-26T02:30:00+01:00 | ann  |
    Then these notifications are sent:
      | time                 |
      | 2025-10-26T00:30:00Z |
      | 2025-10-26T01:30:00Z |

  Scenario: Only times below the watermark are processed
    Given I submit the trigger "counter"
    When "orders" receives:
      | user |
      | ann  |
    And 30 seconds pass
    Then no notification has been sent yet
    When 1 millisecond passes
    Then the metric "notifications" for "counter" is 1

  Scenario: A trigger with only filter and set steps does not wait
    Given I submit the trigger "thanks"
    And the generator for "orders" stops
    When "orders" receives:
      | user |
      | ann  |
    Then 1 notification is sent

  Scenario: A trigger waits only for the sources that it reads
    Given I submit the trigger "counter"
    And the generator for "payments" stops
    When "orders" receives:
      | user |
      | ann  |
    Then 1 notification is sent

  Scenario: A table with a lateness is waited for like a source
    Given the platform:
      """
      sources:
        orders: {key: user, fields: {user: string}}
      tables:
        optouts: {key: user, lateness: 5m, fields: {user: string, listed: bool}}
      channels:
        push: {}
      """
    And I submit the trigger:
      """
      id: allowed
      source: orders
      steps:
        - lookup: {from: optouts, as: optout}
        - filter: not optout.listed
      notify: {channel: push}
      """
    When "orders" receives:
      | @time | user |
      | 10:01 | ann  |
      | 10:01 | bob  |
    And 2 minutes pass
    Then the watermark is held by "optouts"
    When "optouts" receives:
      | @time | user | listed |
      | 10:00 | ann  | true   |
    Then these notifications are sent:
      | to  |
      | bob |

  Scenario: An event dated after its arrival waits for its time, and makes no other late
    Given I submit the trigger "thanks"
    When "orders" receives:
      | at       | @arrival | user |
      | 11:00    | 10:00    | ann  |
      | 10:00:01 | 10:00:01 | bob  |
    Then these notifications are sent:
      | to  |
      | bob |
    When 1 hour passes
    Then these notifications are sent:
      | to  | time  |
      | ann | 11:00 |

  Scenario: An event more than max_ahead past its arrival fails
    Given I submit the trigger "thanks"
    When "orders" receives:
      | at           | @arrival | user |
      | 11:00:00.001 | 10:00    | ann  |
    Then 1 event has failed

  Scenario: A quiet partition holds its triggers back and is named, until a ping moves it on
    Given I submit the trigger "counter"
    And the generator for "orders" stops
    When "orders" receives:
      | user |
      | ann  |
    And 10 minutes pass
    Then no notification has been sent yet
    And the watermark is held by "orders"
    When the generator for "orders" starts
    Then 1 notification is sent
    And the metric "events" for "orders" is 1

  Scenario: idle_after raises the watermark of a quiet partition to the clock minus the lateness
    Given the platform:
      """
      sources:
        orders: {key: user, idle_after: 5m, fields: {user: string}}
      channels:
        push: {}
      """
    And I submit the trigger:
      """
      id: once
      source: orders
      steps:
        - limit: {count: 1}
      notify: {channel: push}
      """
    And the generator for "orders" stops
    When "orders" receives:
      | user |
      | ann  |
    And 4 minutes pass
    Then no notification has been sent yet
    When 2 minutes pass
    Then 1 notification is sent
    When "orders" receives:
      | @time | user |
      | -1m   | bob  |
    Then 1 event is late

  Scenario: A check includes what is due at the clock, through every later step and the policy
    Given the time is "2025-03-03 10:00"
    And I submit the trigger:
      """
      id: later
      source: orders
      steps:
        - delay: 30m
        - window: {sliding: 1h, by: shop, set: {nth: count()}}
      notify: {channel: capped, to: shop, fields: {nth: nth}}
      """
    When "orders" receives:
      | at    | user | shop |
      | 10:00 | ann  | s    |
      | 10:00 | bob  | s    |
    And 30 minutes pass
    Then these notifications are sent:
      | time  | nth |
      | 10:30 | 1   |
    And 1 notification is withheld
    When "orders" receives:
      | at    | user | shop |
      | 10:30 | cy   | t    |
    And 30 minutes pass
    Then these notifications are sent:
      | time  | to |
      | 11:00 | t  |
