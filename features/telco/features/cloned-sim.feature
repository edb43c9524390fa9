Feature: A cloned SIM
  One SIM cannot travel faster than 1,000 km/h. If it seems to, over more than
  100 km, there are two of it. Along a meridian, a degree is 111.2 km.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "cloned-sim"

  Scenario: Almaty, and ten minutes later Astana
    When "registrations" receives:
      | at    | msisdn      | cell.lat | cell.lon |
      | 10:00 | 77010000001 | 43.24    | 76.89    |
      | 10:10 | 77010000001 | 51.17    | 71.45    |
    Then these notifications are sent:
      | channel    | text                             |
      | fraud-desk | 77010000001 moved 972 km in 10m. |

  Scenario Outline: <km> km in <time> is <verdict>
    When "registrations" receives:
      | at      | msisdn      | cell.lat | cell.lon |
      | 10:00   | 77010000001 | 43.000   | 77       |
      | +<time> | 77010000001 | <lat>    | 77       |
    Then <outcome> is sent

    Examples:
      | km   | lat    | time   | verdict    | outcome         |
      | 1000 | 51.993 | 1h     | a flight   | no notification |
      | 1000 | 51.993 | 59m59s | a clone    | 1 notification  |
      | 100  | 43.899 | 1s     | a far mast | no notification |
      | 101  | 43.908 | 1s     | a clone    | 1 notification  |

  Scenario: A registration with no position does not hide the jump
    When "registrations" receives:
      | at    | msisdn      | cell.lat | cell.lon |
      | 10:00 | 77010000001 | 43.24    | 76.89    |
      | 10:05 | 77010000001 |          |          |
      | 10:10 | 77010000001 | 51.17    | 71.45    |
    Then these notifications are sent:
      | km  |
      | 972 |

  Scenario: Two subscribers in two cities are no clone
    When "registrations" receives:
      | msisdn      | cell.lat | cell.lon |
      | 77010000001 | 43.24    | 76.89    |
      | 77010000002 | 51.17    | 71.45    |
    Then no notification is sent
