package features_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/weirlab/weir/features"
)

func submit(id string) string { return `* I submit the trigger "` + id + "\"\n" }

const (
	order   = "* \"orders\" receives:\n| user | amount |\n| ann | 5 |\n"
	payment = "* \"payments\" receives:\n| user |\n| ann |\n"
	late    = "* \"orders\" receives:\n| at | user | amount |\n| +5m | ann | 1 |\n| +1m | bob | 1 |\n"
	junk    = "* \"orders\" receives the raw bytes \"junk\"\n"
	none    = "* no notification is sent\n"
	one     = "* 1 notification is sent\n"
)

type failure struct{ steps, want string }

func mustAllFail(t *testing.T, failures map[string]failure) {
	for name, f := range failures {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mustFail(t, f.steps, f.want)
		})
	}
}

func TestNothingPassesByAccident(t *testing.T) {
	mustAllFail(t, map[string]failure{
		"undefined step":              {`* "orders" reseives the file "a.csv"`, "undefined; did you mean this?\n    \"orders\" receives the file \"a.csv\""},
		"unknown column of an event":  {"* \"orders\" receives:\n| usr |\n| ann |", `unknown column "usr" for "orders"; did you mean "user"?`},
		"unknown column, interleaved": {"* these events happen:\n| @source | amout |\n| orders | |", `unknown column "amout"`},
		"cell of another source":      {"* these events happen:\n| @source | paid |\n| orders | 1 |\n| payments | 1 |", `a.feature:5: "orders" has no field "paid"`},
		"unknown JSON member":         {"* \"payments\" receives:\n\"\"\"\n{\"user\": \"a\", \"payd\": 1}\n\"\"\"", `did you mean "paid"?`},
		"unknown column of an answer": {"* the service \"profiles\" answers:\n| key | segmnt |\n| a | b |", `unknown column "segmnt"`},
		"unknown column of a check":   {submit("rise") + "* these notifications are sent:\n| amout |", `did you mean "amount"?`},
		"repeated column":             {"* \"orders\" receives:\n| user | user |\n| a | b |", "is there twice"},
		"ignored table":               {submit("thanks") + none + "| to |\n| ann |", "takes no table"},
		"missing table":               {"* these notifications are sent:", "needs something below it"},
		"table with no rows":          {"* \"orders\" receives:\n| user |", "there are no rows"},

		"unexpected late event":         {submit("thanks") + late + one, "late events that no step expects"},
		"unexpected failed event":       {submit("thanks") + junk + none, "failed events that no step expects"},
		"late event after its check":    {"* 0 events are late\n" + late, `add "1 event is late"`},
		"late event counted as failed":  {late + "* 1 event has failed", "is late"},
		"failure in a waiting trigger":  {submit("ratio") + "* \"orders\" receives:\n| user | amount |\n| ann | 0 |\n* 0 events are late", "division by zero"},
		"failure with another reason":   {junk + `* 1 event has failed with "division"`, `expected "division" in the reason`},
		"filler that a trigger reads":   {submit("rise") + "* \"orders\" receives:\n| user |\n| ann |", `a.feature:6: the trigger "rise" reads "amount"`},
		"filler in an earlier row":      {"* \"shops\" receives:\n| shop |\n| a |\n" + submit("city"), `the trigger "city" reads "city"`},
		"filler in a service's answer":  {submit("vip") + "* the service \"profiles\" answers:\n| key |\n| a |", `reads "segment"`},
		"nil where a field forbids nil": {"* \"orders\" receives:\n| user | amount |\n| ann | |", "not nullable"},

		"check with a stopped generator": {submit("unpaid") + "* the generator for \"payments\" stops\n" + order + none, `waits for "payments", whose generator is stopped`},
		"check with a held policy":       {submit("offer") + "* the generator for \"payments\" stops\n" + payment + none, `cannot settle`},
		"check with a stopped engine":    {submit("thanks") + "* the engine stops\n" + order + none, "cannot settle: the engine is stopped"},
		"check with a paused engine":     {submit("thanks") + "* the engine is paused\n" + order + none, "cannot settle: the engine is paused"},
		"check with failing checkpoints": {submit("thanks") + "* checkpoints start failing\n" + order + none, "cannot settle: checkpoints are failing"},
		"check before any trigger":       {order + none, "no trigger has been submitted"},
		"weak check before any trigger":  {"* no notification has been sent yet", "no trigger has been submitted"},
		"waiting before any trigger":     {"* nothing is waiting", "no trigger has been submitted"},

		"no check": {submit("thanks") + order, "a.feature:2: one\n  the scenario checks nothing"},
		"no steps": {"", "the scenario has no steps"},
	})
}

func TestAmbiguousStepFails(t *testing.T) {
	mustFail(t, "* the engine crashes", "ambiguous", features.Step{Pattern: `the engine \w+es`, Run: func(*features.Call) error { return nil }})
}

func TestRunWithNoScenarioFails(t *testing.T) {
	for name, o := range map[string]features.Options{
		"empty folder": {Paths: []string{t.TempDir()}},
		"unused tag":   {Paths: []string{"acceptance"}, Tags: "@nobody"},
	} {
		if err := features.Run(t.Context(), o); !errors.Is(err, features.ErrNoScenarios) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEachCheckCanFail(t *testing.T) {
	const rejected = "* this trigger is rejected with \"%s\":\n\"\"\"\nid: t\nsource: %s\nnotify: {channel: push}\n\"\"\""
	mustAllFail(t, map[string]failure{
		"too many":              {submit("thanks") + order + none, "expected 0, but 1 came"},
		"too few":               {submit("thanks") + order + "* 2 notifications are sent", "expected 2, but 1 came"},
		"counted twice":         {submit("thanks") + order + one + one, "expected 1, but 0 came"},
		"one for two rows":      {submit("thanks") + order + "* these notifications are sent:\n| to |\n| ann |\n| ann |", "missing: to ann"},
		"two for one row":       {submit("thanks") + order + order + "* these notifications are sent:\n| to |\n| ann |", "surplus: to ann"},
		"off by a millisecond":  {submit("thanks") + order + "* these notifications are sent:\n| time |\n| 00:00:00.001 |", "missing: time 00:00:00.001"},
		"text is not a number":  {submit("thanks") + "* \"orders\" receives:\n| user |\n| 007 |\n* these notifications are sent:\n| to |\n| 7 |", "missing: to 7"},
		"sent is not withheld":  {submit("thanks") + order + "* these notifications are withheld:\n| to |\n| ann |", "missing: to ann"},
		"already sent":          {submit("thanks") + order + "* no notification has been sent yet", "expected 0, but 1 came"},
		"something is waiting":  {submit("unpaid") + order + "* nothing is waiting", `"unpaid"`},
		"none is late":          {order + "* 1 event is late", "expected 1, but found 0"},
		"healthy watermark":     {submit("unpaid") + order + `* the watermark is held by "orders"`, "does not hold the watermark"},
		"another holder":        {"* the generator for \"payments\" stops\n" + order + `* the watermark is held by "orders"`, "does not hold the watermark"},
		"metric differs":        {order + `* the metric "events" is 2`, "it is 1"},
		"metric too low":        {order + `* the metric "events" is at least 2`, "it is 1"},
		"metric too high":       {order + `* the metric "events" is at most 0`, "it is 1"},
		"unknown metric":        {`* the metric "late_event" is 0`, `did you mean "late_events"?`},
		"unknown label":         {`* the metric "events" for "ordres" is 0`, `did you mean "orders"?`},
		"trigger is accepted":   {fmt.Sprintf(rejected, "orders", "orders"), "was accepted"},
		"only the file matches": {fmt.Sprintf(rejected, "feature", "ordres"), "but not with"},
	})
}

func TestMisuseIsNamed(t *testing.T) {
	mustAllFail(t, map[string]failure{
		"clock set back":          {order + `* the time is "2024-01-01 00:00"`, "only goes forward"},
		"clock out of range":      {"* 99999999 days pass", "a.feature:3"},
		"unknown source":          {"* \"ordres\" deletes \"a\"", `did you mean "orders"?`},
		"unknown trigger":         {submit("thnaks"), `did you mean "thanks"?`},
		"withdrawing nothing":     {`* I withdraw the trigger "thanks"`, "rejected"},
		"unknown service":         {`* the service "profile" goes down`, `did you mean "profiles"?`},
		"channel with no webhook": {`* the channel "push" goes down`, "has no webhook"},
		"missing file":            {`* "orders" receives the file "gone.csv"`, "there is no file gone.csv"},
		"bad cell":                {"* \"orders\" receives:\n| amount |\n| 1 |\n| lots |", `a.feature:6: column "amount"`},
		"two times":               {"* \"orders\" receives:\n| at | @time |\n| 10:00 | 11:00 |", "both give the event's time"},
		"no workers":              {"* the engine is scaled to 0 workers", "takes 1 to"},
		"endless series":          {"* \"orders\" receives 999999999 events, one every 1s:\n| user |\n| a |", "a series has 1 to"},
		"submit when stopped":     {"* the engine stops\n" + submit("thanks"), "nothing can be acknowledged"},
		"platform too late":       {"* the platform:\n\"\"\"" + platform + "\"\"\"\n" + order + "* the platform:\n\"\"\"\n\"\"\"", "cannot change"},
		"typo in a trigger":       {"* I submit the trigger:\n  \"\"\"\n  id: t\n  source: ordres\n  notify: {channel: push}\n  \"\"\"", "a.feature:6:11:"},
	})
}
