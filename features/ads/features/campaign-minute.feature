Feature: Counts for each campaign and minute
  When a minute ends, each campaign that had traffic in it gets one report.
  An event that is sent again within ten minutes counts once.

  Background:
    Given the time is "2025-03-03 12:00"
    And I submit the trigger "campaign-minute"

  Scenario: Each campaign gets its own report
    When "traffic" receives:
      | at       | eventId | deviceId | ad.campaign | kind       | cost   |
      | 12:00:05 | e-1     | d-1      | shoes       | IMPRESSION | 0.0021 |
      | 12:00:10 | e-2     | d-2      | shoes       | IMPRESSION | 0.0019 |
      | 12:00:12 | e-3     | d-2      | shoes       | CLICK      | 0.3500 |
      | 12:00:20 | e-4     | d-1      | charity     | IMPRESSION |        |
    Then no notification is sent
    When 1 minute passes
    Then these notifications are sent:
      | to      | impressions | clicks | devices | spent  |
      | shoes   | 2           | 1      | 2       | 0.3540 |
      | charity | 1           | 0      | 1       | 0      |
    And nothing is waiting

  Scenario: A minute ends with its last millisecond, and an empty one has no report
    When "traffic" receives:
      | at           | eventId | deviceId | ad.campaign |
      | 12:00:00     | e-1     | d-1      | shoes       |
      | 12:00:59.999 | e-2     | d-1      | shoes       |
      | 12:01:00     | e-3     | d-1      | shoes       |
      | 12:03:30     | e-4     | d-1      | shoes       |
    And 5 minutes pass
    Then these notifications are sent:
      | time         | impressions |
      | 12:00:59.999 | 2           |
      | 12:01:59.999 | 1           |
      | 12:03:59.999 | 1           |

  Scenario: An event id is remembered for ten minutes, whichever device repeats it
    When "traffic" receives:
      | at           | eventId | deviceId | ad.campaign |
      | 12:00:00     | e-1     | d-1      | shoes       |
      | 12:00:00     | e-1     | d-1      | shoes       |
      | 12:09:59.999 | e-1     | d-2      | shoes       |
      | 12:10:00     | e-1     | d-1      | shoes       |
    And 5 minutes pass
    Then these notifications are sent:
      | time         | impressions |
      | 12:00:59.999 | 1           |
      | 12:10:59.999 | 1           |

  Scenario: An event that takes up to a minute on the way counts in its own minute
    When "traffic" receives:
      | at       | @arrival | eventId | deviceId | ad.campaign |
      | 12:01:10 | 12:01:10 | e-1     | d-1      | shoes       |
      | 12:00:50 | 12:01:50 | e-2     | d-2      | shoes       |
      | 12:00:50 | 12:01:51 | e-3     | d-3      | shoes       |
    And 5 minutes pass
    Then 1 event is late
    And these notifications are sent:
      | time         | impressions |
      | 12:00:59.999 | 1           |
      | 12:01:59.999 | 1           |

  Scenario: A replayed batch, a crash and a change of scale leave the counts exact
    Given "traffic" receives 200 events, one every 100ms:
      | at    | eventId | deviceId | ad.campaign | cost   |
      | 12:00 | e-{i}   | d-{i}    | shoes       | 0.0021 |
    When the engine crashes
    And the engine is scaled to 3 workers
    And "traffic" receives 300 events, one every 100ms:
      | at    | eventId | deviceId | ad.campaign | cost   |
      | 12:00 | e-{i}   | d-{i}    | shoes       | 0.0021 |
    And 1 minute passes
    Then these notifications are sent:
      | impressions | devices | spent  |
      | 300         | 300     | 0.6300 |
