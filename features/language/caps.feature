Feature: Caps count only what may go out, and control groups hold back only their own

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario Outline: Before a trigger is active, a cap counts nothing
    Given I submit the trigger:
      """
      {id: offer, source: orders, active: {from: "2025-03-03 11:00"}, steps: [<cap>], notify: {channel: push}}
      """
    When "orders" receives:
      | at    | user |
      | 10:50 | ann  |
      | 11:00 | ann  |
      | 11:10 | ann  |
    Then these notifications are sent:
      | time  |
      | 11:00 |

    Examples:
      | cap                 |
      | limit: {count: 1}   |
      | cooldown: {for: 1d} |

  Scenario: It counts an event that a delay takes into the active time
    Given I submit the trigger:
      """
      {id: offer, source: orders, active: {from: "2025-03-03 11:00"}, steps: [limit: {count: 1}, delay: 30m], notify: {channel: push}}
      """
    When "orders" receives:
      | at    | user |
      | 10:10 | ann  |
      | 10:40 | ann  |
      | 11:05 | ann  |
    And 1 hour passes
    Then these notifications are sent:
      | time  |
      | 11:10 |

  Scenario: A cooldown that feeds a window is no cap
    Given I submit the trigger:
      """
      id: distinct-orders
      source: orders
      active: {from: "2025-03-03 11:00"}
      steps:
        - cooldown: {for: 1d, by: id}
        - window: {sliding: 1d, set: {n: count()}}
      notify: {channel: push, fields: {n: n}}
      """
    When "orders" receives:
      | at    | user | id |
      | 10:10 | ann  | a  |
      | 10:20 | ann  | a  |
      | 11:05 | ann  | b  |
    Then these notifications are sent:
      | n |
      | 2 |

  Scenario: In shadow a cap counts in a copy, which goes when the trigger goes live
    Given I submit the trigger:
      """
      {id: offer, source: orders, steps: [limit: {count: 1}], notify: {channel: push}}
      """
    And "orders" receives:
      | user |
      | ann  |
    And 1 notification is sent
    When I submit the trigger:
      """
      {id: offer, source: orders, shadow: true, steps: [limit: {count: 1}], notify: {channel: push}}
      """
    And "orders" receives:
      | user |
      | ann  |
      | bob  |
      | bob  |
    Then these notifications are withheld:
      | to  | reason |
      | bob | shadow |
    When I submit the trigger:
      """
      {id: offer, source: orders, steps: [limit: {count: 1}], notify: {channel: push}}
      """
    And "orders" receives:
      | user |
      | ann  |
      | bob  |
      | bob  |
    Then these notifications are sent:
      | to  |
      | bob |

  Scenario: What only the copy has counted does not go out later
    Given I submit the trigger:
      """
      {id: offer, source: orders, shadow: true, steps: [limit: {count: 1}, delay: 1h], notify: {channel: push}}
      """
    And "orders" receives:
      | at    | user |
      | 10:00 | ann  |
    When I submit the trigger:
      """
      {id: offer, source: orders, steps: [limit: {count: 1}, delay: 1h], notify: {channel: push}}
      """
    And "orders" receives:
      | at    | user |
      | 10:30 | ann  |
    And 2 hours pass
    Then these notifications are sent:
      | time  |
      | 11:30 |

  Scenario Outline: A window that closes is withheld only if all its events share the holdout's key
    Given I submit the trigger:
      """
      id: report
      source: orders
      steps:
        - holdout: {percent: 100}
        - window: {tumbling: 1h, emit: close, by: <by>, set: {n: count()}}
      notify: {channel: push, to: shop}
      """
    When "orders" receives:
      | user | shop |
      | ann  | s    |
    And 1 hour passes
    Then 1 notification is <fate>

    Examples:
      | by           | fate     |
      | shop         | sent     |
      | user         | withheld |
      | [user, shop] | withheld |
