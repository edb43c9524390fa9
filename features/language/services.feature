Feature: A service that is down

  Background:
    Given the platform:
      """
      sources:
        orders: {key: user, lateness: 1s, fields: {user: string}}
      services:
        patient: {url: "http://crm.example/{key}", fields: {tier: string}}
        strict: {url: "http://crm.example/{key}", on_error: fail, fields: {tier: string}}
        lenient: {url: "http://crm.example/{key}", on_error: miss, cache: 1d, fields: {tier: string}}
      channels:
        push: {}
        capped:
          steps:
            - limit: {count: 5, per: 1d}
      """
    And the time is "2025-03-03 10:00"

  Scenario: Its own triggers wait, through a crash, and no others
    Given I submit the trigger:
      """
      {id: asks, source: orders, steps: [lookup: {from: patient}], notify: {channel: push, text: "{{ patient.tier }}"}}
      """
    And I submit the trigger:
      """
      {id: counts, source: orders, steps: [limit: {count: 9}], notify: {channel: push}}
      """
    And the service "patient" answers:
      | key | tier |
      | ann | gold |
    When the service "patient" goes down
    And "orders" receives:
      | @time | user |
      | 10:00 | ann  |
      | 10:05 | ann  |
    And 1 hour passes
    And the engine crashes
    Then these notifications have been sent by now:
      | trigger | time  |
      | counts  | 10:00 |
      | counts  | 10:05 |
    When the service "patient" comes back
    Then these notifications are sent:
      | trigger | time  | text |
      | asks    | 10:00 | gold |
      | asks    | 10:05 | gold |

  Scenario: A channel's policy goes on without it
    Given I submit the trigger:
      """
      {id: asks, source: orders, steps: [lookup: {from: patient}], notify: {channel: capped}}
      """
    And I submit the trigger:
      """
      {id: plain, source: orders, notify: {channel: capped}}
      """
    When the service "patient" goes down
    And "orders" receives:
      | user |
      | ann  |
    And 2 minutes pass
    Then these notifications have been sent by now:
      | trigger | time  |
      | plain   | 10:00 |
    When the service "patient" comes back
    Then these notifications are sent:
      | trigger | time     |
      | asks    | 10:00:59 |

  Scenario: With on_error: fail, the event fails
    Given I submit the trigger:
      """
      {id: asks, source: orders, steps: [lookup: {from: strict}], notify: {channel: push}}
      """
    When the service "strict" goes down
    And "orders" receives:
      | user |
      | ann  |
    Then no notification is sent
    And 1 event has failed with "is down"

  Scenario: With on_error: miss, the event goes on, and the miss is not cached
    Given I submit the trigger:
      """
      {id: asks, source: orders, steps: [lookup: {from: lenient}], notify: {channel: push, text: "{{ lenient.tier }}"}}
      """
    And the service "lenient" answers:
      | key | tier |
      | ann | gold |
    When the service "lenient" goes down
    And "orders" receives:
      | user |
      | ann  |
    And 1 minute passes
    And the service "lenient" comes back
    And "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | time  | text |
      | 10:00 |      |
      | 10:01 | gold |
