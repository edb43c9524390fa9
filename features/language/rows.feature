Feature: Rows and the clock of a scenario

  Scenario: The clock starts on 6 January 2025, and rows with no time are 1 ms apart
    Given I submit the trigger "thanks"
    When "orders" receives:
      | user |
      | ann  |
      | bob  |
    And "orders" receives:
      | user |
      | cy   |
    Then these notifications are sent:
      | to  | time             |
      | ann | 2025-01-06 00:00 |
      | bob | 00:00:00.001     |
      | cy  | 00:00:00.002     |

  Scenario Outline: The clock can be set to <time>
    Given I submit the trigger "thanks"
    And the time is "<time>"
    When "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | time      |
      | <instant> |

    Examples:
      | time                      | instant                  |
      | 2024-07-01 10:00          | 2024-07-01T08:00:00Z     |
      | 2025-03-01T10:00:00+05:00 | 2025-03-01T05:00:00Z     |
      | 10:00                     | 2025-01-06T09:00:00Z     |
      | 10:00:05                  | 2025-01-06T09:00:05Z     |
      | 10:00:05.250              | 2025-01-06T09:00:05.250Z |

  Scenario: Time passes in any unit from milliseconds to days
    Given I submit the trigger "thanks"
    When 2 days pass
    And 1 hour passes
    And 10 minutes pass
    And 1 second passes
    And 5 milliseconds pass
    And "orders" receives:
      | user |
      | ann  |
    Then these notifications are sent:
      | time                    |
      | 2025-01-08 01:10:01.005 |

  Scenario: A relative time counts from the clock at the start of the step
    Given I submit the trigger "thanks"
    And the time is "10:00"
    When "orders" receives:
      | @time | user |
      | -10s  | ann  |
      | +5m   | bob  |
      | +6m   | cy   |
    Then these notifications are sent:
      | to  | time     |
      | ann | 09:59:50 |
      | bob | 10:05    |
      | cy  | 10:06    |

  Scenario: The clock follows the arrival of each row
    Given I submit the trigger "thanks"
    When "orders" receives:
      | at    | @arrival | user |
      | 10:00 | 10:00:20 | ann  |
      |       |          | bob  |
    Then these notifications are sent:
      | to  | time     |
      | ann | 10:00    |
      | bob | 10:00:20 |

  Scenario: An event dated before a check on notifications is late
    Given I submit the trigger "counter"
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
    Then 1 notification is sent
    When "orders" receives:
      | at    | user |
      | 10:00 | bob  |
    Then 1 event is late
    And no event is late

  Scenario: A check on late events moves no watermark
    Given I submit the trigger "counter"
    When "orders" receives:
      | at    | user |
      | 10:00 | ann  |
    Then 0 events are late
    When "orders" receives:
      | at       | user |
      | 09:59:45 | ann  |
    Then these notifications are sent:
      | time     | nth |
      | 09:59:45 | 1   |
      | 10:00    | 2   |

  Scenario: Rows can be JSON
    Given I submit the trigger "thanks"
    When "orders" receives:
      """
      [{"user": "ann", "at": "10:05", "amount": 1.50}, {"user": "bob", "@time": "10:06", "shop": ""}]
      """
    Then these notifications are sent:
      | to  | time  | amount |
      | ann | 10:05 | 1.5    |
      | bob | 10:06 |        |

  Scenario Outline: Rows can come from <file>
    Given I submit the trigger "thanks"
    And the time is "2025-03-03 10:00"
    When "orders" receives the file "<file>"
    Then these notifications are sent:
      | to  | time  | amount |
      | ann | 10:01 | 1.5    |
      | bob | 10:02 |        |

    Examples:
      | file              |
      | data/orders.csv   |
      | data/orders.jsonl |

  Scenario: A series counts from 1, and starts at its row's time
    Given I submit the trigger "thanks"
    When "orders" receives 3 events, one every 1m:
      | at    | user     |
      | 23:59 | user-{i} |
    Then these notifications are sent:
      | to     | time             |
      | user-1 | 2025-01-06 23:59 |
      | user-2 | 2025-01-07 00:00 |
      | user-3 | 2025-01-07 00:01 |

  Scenario: A column left out gets its default, nil, or a filler that no trigger reads
    Given I submit the trigger:
      """
      id: new
      source: devices
      notify: {channel: push, fields: {kind: kind, price: price}}
      """
    When "devices" receives:
      | owner.id |
      | ann      |
    Then these notifications are sent:
      | to  | kind  | price |
      | ann | PHONE |       |

  Scenario: Later events can be written with another version of the schema
    Given I submit the trigger:
      """
      id: adult
      source: devices
      steps:
        - filter: owner.age >= 18
      notify: {channel: push, fields: {kind: kind}}
      """
    When "devices" receives:
      | owner.id | owner.age | kind   |
      | ann      | 30        | TABLET |
    And "devices" switches to the schema "schemas/device-v2.avsc"
    And "devices" receives:
      | owner.id | owner.age | colour |
      | bob      | 40        | red    |
      | cy       | 9         | red    |
    Then these notifications are sent:
      | to  | kind   |
      | ann | TABLET |
      | bob | PHONE  |

  Scenario: Raw bytes are taken as they are
    Given I submit the trigger:
      """
      id: seen
      source: clicks
      notify: {channel: push, fields: {page: page}}
      """
    When "clicks" receives the raw bytes "{"user": "ann", "page": "home"}"
    And "clicks" receives the raw bytes "{"user": "
    Then these notifications are sent:
      | to  | page |
      | ann | home |
    And 1 event has failed

  Scenario: Traffic is generated while time passes
    Given I submit the trigger "thanks"
    And "orders" carries 5 events per second
    When 1 minute passes
    Then 300 notifications are sent
    When "orders" carries 2 events per minute
    And 10 minutes pass
    Then the metric "events" for "orders" is 320
