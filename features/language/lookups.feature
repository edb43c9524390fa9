Feature: Lookups in tables and services

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: A table's row is that of the event's time
    Given I submit the trigger:
      """
      id: city
      source: orders
      steps:
        - lookup: {from: shops, by: shop, as: s}
      notify: {channel: push, fields: {city: s.city}}
      """
    When these events happen:
      | @source | @time    | user | shop | city   |
      | shops   | 10:00:00 |      | a    | Lodz   |
      | shops   | 10:00:10 |      | a    | Gdansk |
      | orders  | 10:00:05 | ann  | a    |        |
      | orders  | 10:00:10 | bob  | a    |        |
    Then these notifications are sent:
      | to  | city   |
      | ann | Lodz   |
      | bob | Gdansk |

  Scenario: A row that is missing, deleted or expired is nil, and so is the row of a nil by
    Given I submit the trigger:
      """
      id: city
      source: orders
      steps:
        - lookup: {from: shops, by: shop, as: s}
        - filter: s == nil
      notify: {channel: push}
      """
    When "shops" receives:
      | @time | shop | city   |
      | 10:00 | a    | Lodz   |
      | 10:30 | b    | Gdansk |
    And "shops" deletes "b"
    And "orders" receives:
      | at           | user    | shop |
      | 10:40        | missing | c    |
      | 10:40        | deleted | b    |
      | 10:40        | unnamed |      |
      | 10:59:59.999 | fresh   | a    |
      | 11:00        | expired | a    |
    Then these notifications are sent:
      | to      |
      | missing |
      | deleted |
      | unnamed |
      | expired |

  Scenario: A table's rows never expire unless it has a ttl
    Given I submit the trigger:
      """
      id: allowed
      source: orders
      steps:
        - lookup: {from: optouts, as: optout}
        - filter: not optout.listed
      notify: {channel: push}
      """
    When "optouts" receives:
      | user | listed |
      | ann  | true   |
    And 1000 days pass
    And "orders" receives:
      | user |
      | ann  |
      | bob  |
    Then these notifications are sent:
      | to  |
      | bob |

  Scenario: A row that is dated back does not change an event that was already released
    Given I submit the trigger:
      """
      id: city
      source: orders
      steps:
        - lookup: {from: shops, by: shop, as: s}
      notify: {channel: push, fields: {city: s.city}}
      """
    When "orders" receives:
      | at    | user | shop |
      | 10:01 | ann  | a    |
    And 5 minutes pass
    And "shops" receives:
      | @time | shop | city |
      | 10:00 | a    | Lodz |
    And "orders" receives:
      | user | shop |
      | bob  | a    |
    Then these notifications are sent:
      | to  | city |
      | ann |      |
      | bob | Lodz |

  Scenario: A service answers, and a key that it does not know is a miss
    Given I submit the trigger:
      """
      id: vip
      source: orders
      steps:
        - lookup: {from: profiles, as: profile}
      notify: {channel: push, fields: {segment: profile.segment}}
      """
    And the service "profiles" answers:
      | key | segment |
      | ann | gold    |
    When "orders" receives:
      | user |
      | ann  |
      | bob  |
    Then these notifications are sent:
      | to  | segment |
      | ann | gold    |
      | bob |         |

  Scenario: A service's answer is cached
    Given I submit the trigger:
      """
      id: vip
      source: orders
      steps:
        - lookup: {from: profiles, as: profile}
      notify: {channel: push, fields: {segment: profile.segment}}
      """
    And the service "profiles" answers:
      | key | segment |
      | ann | gold    |
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
    Then 1 notification is sent
    When the service "profiles" answers:
      | key | segment |
      | ann | silver  |
    And "orders" receives:
      | at    | user |
      | 10:04 | ann  |
      | 10:06 | ann  |
    Then these notifications are sent:
      | time  | segment |
      | 10:04 | gold    |
      | 10:06 | silver  |
