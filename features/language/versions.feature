Feature: Submitting, replacing and withdrawing triggers

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: A submission applies to the events that arrive after it
    When "orders" receives:
      | user |
      | ann  |
    And I submit the trigger "counter"
    And "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | nth |
      | 1   |

  Scenario: A scenario can submit all of the project's triggers
    Given I submit all triggers
    When "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | trigger |
      | thanks  |
      | counter |

  Scenario: A new version keeps the state, and count changes freely
    Given I submit the trigger:
      """
      id: few
      source: orders
      steps:
        - limit: {count: 1}
      notify: {channel: push}
      """
    When "orders" receives:
      | user | amount |
      | ann  | 1      |
      | ann  | 2      |
    And I submit the trigger:
      """
      id: few
      source: orders
      steps:
        - filter: amount > 0
        - limit: {count: 2}
      notify: {channel: push, fields: {amount: amount}}
      """
    And "orders" receives:
      | user | amount |
      | ann  | 3      |
      | ann  | 4      |
    Then these notifications are sent:
      | version | amount |
      | 1       |        |
      | 2       | 3      |

  Scenario: A new step or aggregate starts empty
    Given I submit the trigger "counter"
    When "orders" receives:
      | user | amount |
      | ann  | 1      |
    Then 1 notification is sent
    When I submit the trigger:
      """
      id: counter
      source: orders
      steps:
        - window: {sliding: 1h, set: {nth: count(), total: sum(amount)}}
        - limit: {count: 1}
      notify: {channel: push, fields: {nth: nth, total: total}}
      """
    And "orders" receives:
      | user | amount |
      | ann  | 5      |
    Then these notifications are sent:
      | nth | total |
      | 2   | 5     |

  Scenario: Waiting events keep their fields and their deadline, and go on in the new version
    Given I submit the trigger:
      """
      id: unpaid
      source: orders
      steps:
        - not_followed_by: {source: payments, within: 10m}
      notify: {channel: push}
      """
    When "orders" receives:
      | user | amount |
      | ann  | 7      |
    And I submit the trigger:
      """
      id: unpaid
      source: orders
      steps:
        - not_followed_by: {source: payments, within: 1h}
      notify: {channel: push, text: "Pay {{ amount }}"}
      """
    And 2 hours pass
    Then these notifications are sent:
      | time  | version | text  |
      | 10:10 | 2       | Pay 7 |

  Scenario: A version that would drop state is rejected, and the old one goes on
    Given I submit the trigger "counter"
    When "orders" receives:
      | user |
      | ann  |
    Then this trigger is rejected with "--drop-state":
      """
      id: counter
      source: orders
      steps:
        - window: {session: 2h, set: {nth: count()}}
      notify: {channel: push}
      """
    When "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | version | nth |
      | 1       | 1   |
      | 1       | 2   |

  Scenario: A reset starts the trigger empty
    Given I submit the trigger "counter"
    When "orders" receives:
      | user |
      | ann  |
    And I reset the trigger "counter"
    And "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | version | nth |
      | 1       | 1   |
      | 2       | 1   |

  Scenario: Withdrawing drops the state and whatever waits
    Given I submit the trigger:
      """
      id: later
      source: orders
      steps:
        - limit: {count: 1}
        - delay: 1h
      notify: {channel: push}
      """
    When "orders" receives:
      | user |
      | ann  |
    And I withdraw the trigger "later"
    Then nothing is waiting
    When I submit the trigger:
      """
      id: later
      source: orders
      steps:
        - limit: {count: 1}
        - delay: 2h
      notify: {channel: push}
      """
    And "orders" receives:
      | at    | user |
      | 10:30 | ann  |
    And 3 hours pass
    Then these notifications are sent:
      | time  |
      | 12:30 |

  Scenario: After a restart, an event of an older version still has the fields that only it reads
    Given I submit the trigger:
      """
      id: thanks
      source: orders
      notify: {channel: push, text: "Thanks from {{ shop }}"}
      """
    And "orders" receives:
      | user | at    | @arrival | shop |
      | ann  | 10:30 | 10:00    | deli |
    When I submit the trigger:
      """
      id: thanks
      source: orders
      notify: {channel: push, text: Thanks}
      """
    And the engine crashes
    And 1 hour passes
    Then these notifications are sent:
      | version | text             |
      | 1       | Thanks from deli |

  Scenario: After a restart, an event of an older version still asks the service that only it uses
    Given the service "profiles" answers:
      | key | segment |
      | ann | gold    |
    And I submit the trigger:
      """
      id: thanks
      source: orders
      steps:
        - lookup: {from: profiles, as: profile}
      notify: {channel: push, text: "{{ profile.segment }}"}
      """
    And "orders" receives:
      | user | at    | @arrival |
      | ann  | 10:30 | 10:00    |
    When I submit the trigger:
      """
      id: thanks
      source: orders
      notify: {channel: push}
      """
    And the engine crashes
    And 1 hour passes
    Then these notifications are sent:
      | version | text |
      | 1       | gold |

  Scenario: A cooldown holds when its trigger goes back to earlier sources with another duration
    Given I submit the trigger:
      """
      id: thanks
      source: orders
      steps:
        - cooldown: {for: 1h}
      notify: {channel: push}
      """
    And I submit the trigger:
      """
      id: thanks
      source: [orders, payments]
      steps:
        - cooldown: {for: 1h}
      notify: {channel: push}
      """
    When I submit the trigger:
      """
      id: thanks
      source: orders
      steps:
        - cooldown: {for: 2h}
      notify: {channel: push}
      """
    And "orders" receives:
      | user | at    |
      | ann  | 10:00 |
      | ann  | 11:30 |
      | ann  | 12:00 |
    Then these notifications are sent:
      | time  |
      | 10:00 |
      | 12:00 |

  Scenario Outline: An event that waits for its time keeps its place when its trigger gains a source
    Given I submit the trigger:
      """
      {id: other, source: <other>, steps: [{filter: "false"}, {cooldown: {for: 1h}}], notify: {channel: push}}
      """
    And I submit the trigger:
      """
      {id: thanks, source: orders, steps: [{limit: {count: 1}}], notify: {channel: push}}
      """
    And "orders" receives:
      | user | at    | @arrival |
      | ann  | 10:30 | 10:00    |
    When I submit the trigger:
      """
      {id: thanks, source: [orders, payments], steps: [{limit: {count: 1}}], notify: {channel: push}}
      """
    And "payments" receives:
      | user | at    |
      | ann  | 10:20 |
    And 1 hour passes
    Then these notifications are sent:
      | version | time  |
      | 2       | 10:20 |

    Examples: with another trigger on the old sources, and without
      | other    |
      | orders   |
      | payments |

  Scenario: An event of a trigger without state does not go early when its trigger gains a source
    Given I submit the trigger:
      """
      {id: thanks, source: orders, notify: {channel: push}}
      """
    And "orders" receives:
      | user | at    | @arrival |
      | ann  | 10:30 | 10:00    |
    When I submit the trigger:
      """
      {id: thanks, source: [orders, payments], notify: {channel: push}}
      """
    Then no notification is sent
    When 1 hour passes
    Then 1 notification is sent

  Scenario: A file cannot empty the state
    Then this trigger is rejected with "submit with --drop-state":
      """
      {id: counter, source: orders, reset: true, notify: {channel: push}}
      """

  Scenario: A submission that changes nothing makes no version
    Given I submit the trigger "counter"
    And I submit the trigger "counter"
    When "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | version |
      | 1       |

  Scenario: Dropping a step leaves the state of those around it
    Given I submit the trigger:
      """
      id: offer
      source: orders
      steps:
        - previous: {set: {before: amount}}
        - cooldown: {for: 1d, by: shop}
        - limit: {count: 2}
      notify: {channel: push, fields: {before: before}}
      """
    And "orders" receives:
      | user | shop | amount |
      | ann  | s    | 1      |
    When I submit the trigger, dropping its unpaired state:
      """
      id: offer
      source: orders
      steps:
        - previous: {set: {before: amount}}
        - limit: {count: 2}
      notify: {channel: push, fields: {before: before}}
      """
    And "orders" receives:
      | user | shop | amount |
      | ann  | s    | 2      |
      | ann  | s    | 3      |
    Then these notifications are sent:
      | version | before |
      | 1       |        |
      | 2       | 1      |

  Scenario Outline: A sliding window takes over from one of another length
    Given I submit the trigger "counter"
    And "orders" receives:
      | at    | user |
      | 10:00 | ann  |
      | 10:40 | ann  |
      | 10:55 | ann  |
    And the time is "11:10"
    And 3 notifications are sent
    When I submit the trigger:
      """
      {id: counter, source: orders, steps: [window: {sliding: <length>, set: {nth: count()}}], notify: {channel: push, fields: {nth: nth}}}
      """
    And "orders" receives:
      | at   | user |
      | <at> | ann  |
    Then these notifications are sent:
      | nth   |
      | <nth> |

    Examples: a shorter one is exact at once, and a longer one fills up from what the old one held
      | length | at    | nth |
      | 20m    | 11:10 | 2   |
      | 3h     | 12:30 | 3   |

  Scenario: Of two steps of one kind, the one that is left keeps its own state
    Given I submit the trigger:
      """
      {id: offer, source: orders, steps: [cooldown: {for: 1m}, filter: amount > 5, cooldown: {for: 30d}], notify: {channel: push}}
      """
    And "orders" receives:
      | user | amount |
      | ann  | 9      |
    And 10 minutes pass
    And 1 notification is sent
    Then this trigger is rejected with "two steps":
      """
      {id: offer, source: orders, steps: [filter: amount > 6, cooldown: {for: 20d}], notify: {channel: push}}
      """
    When I submit the trigger, dropping its unpaired state:
      """
      {id: offer, source: orders, steps: [filter: amount > 6, cooldown: {for: 30d}], notify: {channel: push}}
      """
    And "orders" receives:
      | user | amount |
      | ann  | 9      |
    Then no notification is sent
