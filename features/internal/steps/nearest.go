package steps

import (
	"math"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestCompared keeps a very long line from making the comparison slow.
const longestCompared = 200

var (
	quoted = regexp.MustCompile(`["“”'][^"“”']*["“”']`)
	number = regexp.MustCompile(`\b\d+\b`)
)

// nearest returns the example that is most like text, with text's own names and
// numbers in it.
func (l *Language) nearest(text string) string {
	best, least, wanted := "", math.MaxInt, shape(text)
	for _, step := range l.steps {
		for _, example := range step.Examples {
			if distance := levenshtein.ComputeDistance(wanted, shape(example)); distance < least {
				best, least = example, distance
			}
		}
	}
	names, numbers := quoted.FindAllString(text, -1), number.FindAllString(quoted.ReplaceAllString(text, ""), -1)
	best = refill(number, best, numbers)
	for i, name := range names {
		names[i] = `"` + strings.Trim(name, `"“”'`) + `"`
	}
	return refill(quoted, best, names)
}

func shape(text string) string {
	text = number.ReplaceAllString(quoted.ReplaceAllString(text, `""`), "0")
	return strings.ToLower(text[:min(len(text), longestCompared)])
}

func refill(holes *regexp.Regexp, example string, values []string) string {
	return holes.ReplaceAllStringFunc(example, func(hole string) string {
		if len(values) > 0 {
			hole, values = values[0], values[1:]
		}
		return hole
	})
}
