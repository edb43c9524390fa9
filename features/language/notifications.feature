Feature: Notifications and contact policy

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: A notification says which trigger sent it, to whom, when and how
    Given I submit the trigger:
      """
      id: hello
      source: orders
      notify: {channel: sms, to: shop, text: "Hello {{ user }}", fields: {twice: amount * 2}}
      """
    When "orders" receives:
      | user | shop | amount |
      | ann  | a    | 1.5    |
    Then these notifications are sent:
      | trigger | version | channel | to | time  | text      | twice |
      | hello   | 1       | sms     | a  | 10:00 | Hello ann | 3     |

  Scenario: A shadow trigger's notifications are withheld
    Given I submit the trigger:
      """
      id: trial
      source: orders
      shadow: true
      notify: {channel: push}
      """
    When "orders" receives:
      | user |
      | ann  |
    Then no notification is sent
    And these notifications are withheld:
      | to  | reason |
      | ann | shadow |

  Scenario: State builds up before a trigger is active
    Given I submit the trigger:
      """
      id: spring
      source: orders
      active: {from: 2025-03-03 11:00, until: 2025-03-03 12:00}
      steps:
        - window: {sliding: 1d, set: {nth: count()}}
      notify: {channel: push, fields: {nth: nth}}
      """
    When "orders" receives:
      | at    | user |
      | 10:30 | ann  |
      | 11:00 | ann  |
      | 12:00 | ann  |
    Then these notifications are sent:
      | time  | nth |
      | 11:00 | 2   |

  Scenario: A notification that the engine reaches too late is withheld
    Given I submit the trigger:
      """
      id: urgent
      source: orders
      notify: {channel: push, expires: 15m}
      """
    And the engine stops
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
      | 10:10 | bob  |
    And the time is "10:15"
    And the engine starts
    Then these notifications are sent:
      | to  |
      | bob |
    And these notifications are withheld:
      | to  | reason  |
      | ann | expired |

  Scenario: Time that passes does not expire what a running engine sends in time
    Given I submit the trigger:
      """
      id: reminder
      source: orders
      steps:
        - delay: 1h
        - delay: 1h
      notify: {channel: push, expires: 1m}
      """
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
      | 11:30 | bob  |
    And 1 day passes
    Then 2 notifications are sent

  Scenario: What falls outside a channel's hours waits for the opening
    Given I submit the trigger:
      """
      id: offer
      source: orders
      notify: {channel: daytime}
      """
    When "orders" receives:
      | at           | user |
      | 20:59:59.999 | ann  |
      | 21:00        | bob  |
    Then these notifications are sent:
      | to  |
      | ann |
    When 12 hours pass
    Then these notifications are sent:
      | to  | time             |
      | bob | 2025-03-04 08:00 |

  Scenario: A channel's steps see notifications by time, then by trigger id
    Given I submit the trigger:
      """
      id: b-offer
      source: orders
      notify: {channel: capped}
      """
    And I submit the trigger:
      """
      id: a-offer
      source: payments
      notify: {channel: capped}
      """
    When these events happen:
      | @source  | at       | user |
      | orders   | 10:00:05 | ann  |
      | payments | 10:00:05 | ann  |
      | payments | 10:00:07 | bob  |
      | orders   | 10:00:06 | bob  |
    Then these notifications are sent:
      | to  | trigger |
      | ann | a-offer |
      | bob | b-offer |
    And these notifications are withheld:
      | to  | trigger | reason |
      | ann | b-offer | policy |
      | bob | a-offer | policy |
