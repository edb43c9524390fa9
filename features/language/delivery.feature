Feature: Delivery to a channel's webhook

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: Only a channel with a webhook delivers
    Given I submit the trigger:
      """
      id: text
      source: orders
      notify: {channel: sms}
      """
    And I submit the trigger "thanks"
    When "orders" receives:
      | user |
      | ann  |
    Then 2 notifications are sent
    And these notifications are delivered:
      | trigger | to  |
      | text    | ann |

  Scenario: What is sent during an outage is delivered after it, once
    Given I submit the trigger:
      """
      id: text
      source: orders
      notify: {channel: sms}
      """
    And the channel "sms" goes down
    When "orders" receives:
      | user |
      | ann  |
      | bob  |
    And 30 days pass
    Then 2 notifications are sent
    And no notification is delivered
    When the engine crashes
    And the channel "sms" comes back
    Then these notifications are delivered:
      | to  |
      | ann |
      | bob |
    When 1 hour passes
    Then no notification is delivered

  Scenario: A channel's hours also bind delivery after a backlog
    Given I submit the trigger:
      """
      id: offer
      source: orders
      notify: {channel: daytime}
      """
    And the channel "daytime" goes down
    When "orders" receives:
      | at    | user |
      | 20:00 | ann  |
    And the time is "22:00"
    And the channel "daytime" comes back
    Then no notification is delivered
    When 12 hours pass
    Then these notifications are delivered:
      | to  | time             |
      | ann | 2025-03-03 20:00 |

  Scenario: What goes out before closing time is delivered, however far the clock then jumps
    Given I submit the trigger:
      """
      id: offer
      source: orders
      steps:
        - delay: 1h
      notify: {channel: daytime}
      """
    When "orders" receives:
      | at    | user |
      | 19:30 | ann  |
    And 5 hours pass
    Then these notifications are delivered:
      | to  | time             |
      | ann | 2025-03-03 20:30 |

  Scenario: A notification that expires in a backlog is withheld
    Given I submit the trigger:
      """
      id: urgent
      source: orders
      notify: {channel: sms, expires: 15m}
      """
    And the channel "sms" goes down
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
      | 10:10 | bob  |
    And 10 minutes pass
    And the channel "sms" comes back
    Then these notifications are delivered:
      | to  |
      | bob |
    And these notifications are withheld:
      | to  | reason  |
      | ann | expired |
