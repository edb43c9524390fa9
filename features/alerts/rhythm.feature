@alerts
Feature: The usual rate is that of the same time last week

  Calls come at 60 a minute from 08:00 to 22:00, and at 6 a minute through the night.

  @slow
  Scenario: After a week of daily rhythm a quiet night is no alert, and a morning that does not come is one
    Given I submit the trigger "unbilled-call"
    And "calls" carries 6 events per minute
    And the time is "2025-01-06 08:00"
    And "calls" carries 60 events per minute
    And the time is "22:00"
    And "calls" carries 6 events per minute
    And the time is "2025-01-07 08:00"
    And "calls" carries 60 events per minute
    And the time is "22:00"
    And "calls" carries 6 events per minute
    And the time is "2025-01-08 08:00"
    And "calls" carries 60 events per minute
    And the time is "22:00"
    And "calls" carries 6 events per minute
    And the time is "2025-01-09 08:00"
    And "calls" carries 60 events per minute
    And the time is "22:00"
    And "calls" carries 6 events per minute
    And the time is "2025-01-10 08:00"
    And "calls" carries 60 events per minute
    And the time is "22:00"
    And "calls" carries 6 events per minute
    And the time is "2025-01-11 08:00"
    And "calls" carries 60 events per minute
    And the time is "22:00"
    And "calls" carries 6 events per minute
    And the time is "2025-01-12 08:00"
    And "calls" carries 60 events per minute
    And the time is "22:00"
    And "calls" carries 6 events per minute
    # Until there is a last week, the last hour is all there is to go by.
    And 10 minutes pass
    Then the alert "SourceRateLow" is firing

    When the time is "2025-01-13 08:00"
    And "calls" carries 60 events per minute
    And 10 minutes pass
    Then no alert is firing

    When the time is "22:00"
    And "calls" carries 6 events per minute
    And the engine crashes
    And 10 minutes pass
    Then no alert is firing

    When the time is "2025-01-14 08:10"
    Then the alert "SourceRateLow" is firing for "calls"
    When the time is "12:00"
    Then the alert "SourceRateLow" is firing for "calls"
    When "calls" carries 60 events per minute
    And 10 minutes pass
    Then no alert is firing
