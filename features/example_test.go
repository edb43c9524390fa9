package features_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/weirlab/weir/features"
)

const exampleFeature = `Feature: Thanks
  Scenario: A large top-up is thanked for
    Given the platform:
      """
      sources: {topups: {key: msisdn, fields: {msisdn: string, amount: decimal}}}
      channels: {sms: {}}
      """
    And I submit the trigger:
      """
      {id: thanks, source: topups, steps: [filter: amount > 30], notify: {channel: sms}}
      """
    When ann tops up 50.00
    And bob tops up 5.00
    Then these notifications are sent:
      | to  |
      | ann |
`

// A team's own steps are made of Weir's. In a test, features.Test takes the same options.
func ExampleRun() {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "thanks.feature"), []byte(exampleFeature), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	topUp := features.Step{Pattern: `(\w+) tops up (\S+)`, Run: func(c *features.Call) error {
		return c.Do(`"topups" receives:`, []string{"msisdn", "amount"}, c.Args)
	}}
	err = features.Run(context.Background(), features.Options{Paths: []string{dir}, Steps: []features.Step{topUp}})
	fmt.Println("error:", err)
	// Output: error: <nil>
}
