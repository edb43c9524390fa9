Feature: The contact policy
  Across all campaigns, a subscriber gets at most two offers a day, between
  09:00 and 21:00, and none after opting out. Service messages are exempt.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "frequent-topups"
    And I submit the trigger "roaming-offer"
    And I submit the trigger "roaming-empty-balance"
    And "registrations" receives 4 events, one every 1s:
      | msisdn        | country |
      | 7701000000{i} | KZ      |

  Scenario: The third offer of a day is withheld, whichever campaign it is from
    When "registrations" receives:
      | at    | msisdn      | country | device.kind |
      | 11:00 | 77010000001 | TR      | SMARTPHONE  |
    And "topups" receives 3 events, one every 1m:
      | at    | msisdn      | amount |
      | 12:00 | 77010000001 | 500    |
    And "registrations" receives:
      | at               | msisdn      | country | device.kind |
      | 2025-03-03 20:00 | 77010000001 | GE      | SMARTPHONE  |
      | 2025-03-04 09:00 | 77010000001 | AM      | SMARTPHONE  |
    Then these notifications are sent:
      | trigger         | time             |
      | roaming-offer   | 2025-03-03 11:00 |
      | frequent-topups | 2025-03-03 12:02 |
      | roaming-offer   | 2025-03-04 09:00 |
    And these notifications are withheld:
      | trigger       | time             | reason |
      | roaming-offer | 2025-03-03 20:00 | policy |

  Scenario Outline: An offer earned at <earned> goes out at <sent>
    When "topups" receives 3 events, one every 0s:
      | at       | msisdn      | amount |
      | <earned> | 77010000001 | 500    |
    And 1 day passes
    Then these notifications are sent:
      | time   |
      | <sent> |

    Examples:
      | earned                  | sent                    |
      | 2025-03-03 20:59:59.999 | 2025-03-03 20:59:59.999 |
      | 2025-03-03 21:00        | 2025-03-04 09:00        |
      | 2025-03-04 08:59:59.999 | 2025-03-04 09:00        |

  Scenario: Opting out stops offers, and opting in again lets them through
    Given "optouts" receives:
      | msisdn      | listed |
      | 77010000001 | true   |
      | 77010000002 | true   |
      | 77010000002 | false  |
    When "registrations" receives 3 events, one every 1s:
      | msisdn        | country | device.kind |
      | 7701000000{i} | TR      | SMARTPHONE  |
    Then these notifications are sent:
      | to          |
      | 77010000002 |
      | 77010000003 |
    And these notifications are withheld:
      | to          | reason |
      | 77010000001 | policy |

  Scenario: A warning goes out at night, even to one who has opted out of offers
    Given "optouts" receives:
      | msisdn      | listed |
      | 77010000001 | true   |
    And "accounts" receives:
      | msisdn      | balance |
      | 77010000001 | 0       |
    When "registrations" receives:
      | at    | msisdn      | country |
      | 23:30 | 77010000001 | TR      |
    Then these notifications are sent:
      | trigger               | time  |
      | roaming-empty-balance | 23:30 |
