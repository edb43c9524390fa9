// Package calendar reads durations and times, and finds the periods and opening
// hours of a local clock. Times and durations are in milliseconds.
package calendar

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	_ "time/tzdata" // Results must not depend on the host having a zone database.

	"github.com/weirlab/weir/engine/diag"
)

// Lengths in milliseconds.
const (
	Second int64 = 1000
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
	Week         = 7 * Day
	// MaxDuration keeps a time plus a duration far from overflow.
	MaxDuration = 36_525 * Day
)

var (
	durationPart = regexp.MustCompile(`^(\d{1,18}(?:\.\d{1,9})?)(ms|mo|s|m|h|d|w) ?`)
	units        = map[string]int64{"ms": 1, "s": Second, "m": Minute, "h": Hour, "d": Day, "w": Week}
)

// ParseDuration reads a duration such as 250ms, 1h30m or 1.5d. It has no sign.
func ParseDuration(text string) (int64, error) {
	rest := strings.TrimSpace(text)
	if rest == "0" {
		return 0, nil
	}
	var total, amount big.Rat
	for first := true; first || rest != ""; first = false {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("%s is not a duration; write it like 250ms, 30s, 5m, 1h30m, 10d or 1w", diag.Quote(text))
		}
		if part[2] == "mo" {
			return 0, fmt.Errorf("%s is not a duration, because months differ in length; write it in days, like 30d", diag.Quote(text))
		}
		amount.SetString(part[1])
		total.Add(&total, amount.Mul(&amount, big.NewRat(units[part[2]], 1)))
		rest = rest[len(part[0]):]
	}
	if total.Cmp(big.NewRat(MaxDuration, 1)) > 0 {
		return 0, fmt.Errorf("the duration %s is longer than the limit of 100 years", diag.Quote(text))
	}
	if !total.IsInt() {
		return 0, fmt.Errorf("the duration %s is not a whole number of milliseconds", diag.Quote(text))
	}
	return total.Num().Int64(), nil
}
