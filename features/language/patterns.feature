Feature: Waiting for another event

  Background:
    Given the time is "2025-03-03 10:00"

  Scenario: followed_by goes on at the awaited event's time, which is named next
    Given I submit the trigger:
      """
      id: paid
      source: orders
      steps:
        - followed_by: {source: payments, within: 10m}
      notify: {channel: push, fields: {paid: next.paid}}
      """
    When these events happen:
      | @source  | at           | user | paid |
      | orders   | 10:00        | ann  |      |
      | orders   | 10:00        | bob  |      |
      | payments | 10:09:59.999 | ann  | 7    |
      | payments | 10:10        | bob  | 8    |
    Then these notifications are sent:
      | to  | time         | paid |
      | ann | 10:09:59.999 | 7    |
    And nothing is waiting

  Scenario: where picks the awaited event, and as names it
    Given I submit the trigger:
      """
      id: paid
      source: orders
      steps:
        - followed_by: {source: payments, within: 10m, as: payment, where: payment.id == id}
      notify: {channel: push}
      """
    When these events happen:
      | @source  | at    | user | id |
      | orders   | 10:00 | ann  | A  |
      | payments | 10:01 | ann  | B  |
      | payments | 10:02 | ann  | A  |
      | payments | 10:03 | ann  | A  |
    Then these notifications are sent:
      | time  |
      | 10:02 |

  Scenario: by and match meet on other fields than the keys
    Given I submit the trigger:
      """
      id: gift
      source: orders
      steps:
        - followed_by: {source: payments, within: 10m, by: id, match: id}
      notify: {channel: push, fields: {payer: next.user}}
      """
    When these events happen:
      | @source  | user | id |
      | orders   | ann  | A  |
      | payments | bob  | A  |
    Then these notifications are sent:
      | to  | payer |
      | ann | bob   |

  Scenario: One event releases several waiting ones, oldest first
    Given I submit the trigger:
      """
      id: paid
      source: orders
      steps:
        - followed_by: {source: payments, within: 10m}
        - limit: {count: 2}
      notify: {channel: push, fields: {amount: amount}}
      """
    When these events happen:
      | @source  | user | amount |
      | orders   | ann  | 1      |
      | orders   | ann  | 2      |
      | orders   | ann  | 3      |
      | payments | ann  |        |
    Then these notifications are sent:
      | amount |
      | 1      |
      | 2      |

  Scenario: An event can wait for the next one of its own source
    Given I submit the trigger:
      """
      id: again
      source: orders
      steps:
        - followed_by: {source: orders, within: 10m}
      notify: {channel: push, fields: {first: amount, second: next.amount}}
      """
    When "orders" receives:
      | user | amount |
      | ann  | 1      |
      | ann  | 2      |
    Then these notifications are sent:
      | first | second |
      | 1     | 2      |

  Scenario: not_followed_by goes on when its time ends with no such event
    Given I submit the trigger:
      """
      id: unpaid
      source: orders
      steps:
        - not_followed_by: {source: payments, within: 10m}
      notify: {channel: push}
      """
    When these events happen:
      | @source  | at    | user |
      | payments | 10:00 | cy   |
      | orders   | 10:01 | ann  |
      | orders   | 10:01 | bob  |
      | orders   | 10:01 | cy   |
      | payments | 10:05 | bob  |
    And 1 hour passes
    Then these notifications are sent:
      | to  | time  |
      | ann | 10:11 |
      | cy  | 10:11 |
    And nothing is waiting
