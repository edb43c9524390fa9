Feature: A roaming offer by device
  On arrival in another country, a subscriber is offered the pack that their
  device can use.

  Background:
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "roaming-offer"
    And "registrations" receives 5 events, one every 1s:
      | msisdn        | country |
      | 7701000000{i} | KZ      |

  Scenario: The pack suits the device, and modems and unknown devices get none
    When "registrations" receives:
      | msisdn      | country | device.kind   | device.model |
      | 77010000001 | TR      | SMARTPHONE    | Nova 9       |
      | 77010000002 | TR      | TABLET        |              |
      | 77010000003 | GE      | FEATURE_PHONE | Brick 3      |
      | 77010000004 | TR      | MODEM         |              |
      | 77010000005 | TR      |               |              |
    Then these notifications are sent:
      | to          | pack  | text                                                      |
      | 77010000001 | data  | Welcome to TR. A data pack keeps your Nova 9 connected.   |
      | 77010000002 | data  | Welcome to TR. A data pack keeps your device connected.   |
      | 77010000003 | voice | Welcome to GE. A voice pack keeps your Brick 3 connected. |

  Scenario: Crossing a border earns an offer; staying and coming home do not
    When "registrations" receives:
      | at               | msisdn      | country | device.kind |
      | 2025-03-03 11:00 | 77010000001 | TR      | SMARTPHONE  |
      | 2025-03-04 11:00 | 77010000001 | TR      | SMARTPHONE  |
      | 2025-03-05 11:00 | 77010000001 | GE      | SMARTPHONE  |
      | 2025-03-06 11:00 | 77010000001 | KZ      | SMARTPHONE  |
    Then these notifications are sent:
      | time             |
      | 2025-03-03 11:00 |
      | 2025-03-05 11:00 |

  Scenario: A SIM that is first seen abroad may have been there for long
    When "registrations" receives:
      | msisdn      | country | device.kind |
      | 77010000009 | TR      | SMARTPHONE  |
    Then no notification is sent

  Scenario: An offer that would wait two hours for the morning is dropped
    When "registrations" receives:
      | at               | msisdn      | country | device.kind |
      | 2025-03-04 07:00 | 77010000001 | TR      | SMARTPHONE  |
      | 2025-03-04 07:01 | 77010000002 | TR      | SMARTPHONE  |
    And the time is "2025-03-04 10:00"
    Then these notifications are sent:
      | to          | time             |
      | 77010000002 | 2025-03-04 09:00 |
    And these notifications are withheld:
      | to          | reason  |
      | 77010000001 | expired |
