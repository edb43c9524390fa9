package mutate

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/value"
)

// An edit replaces some bytes of an expression.
type edit struct {
	from, to int
	text     string
}

var (
	otherOperator = map[string]string{
		">": ">=", ">=": ">", "<": "<=", "<=": "<", "==": "!=", "!=": "==",
		"and": "or", "or": "and", "&&": "||", "||": "&&", "+": "-", "-": "+", "*": "/", "/": "*",
		"not": "", "!": "", "in": "not in",
	}
	otherFunction = map[string]string{"min": "max", "max": "min", "first": "last", "last": "first", "any": "all", "all": "any"}
	otherTruth    = map[string]string{"true": "false", "false": "true"}
)

func editsOf(expression string) (edits []edit) {
	tokens, _ := lexer.Lex(file.NewSource(expression)) // It has been compiled.
	// The lexer counts in runes.
	var offsets []int
	for offset := range expression + " " {
		offsets = append(offsets, offset)
	}
	is := func(i int, text string) bool {
		return i >= 0 && i < len(tokens) && tokens[i].Kind != lexer.String && tokens[i].Value == text
	}
	for i, token := range tokens {
		var others []string
		switch {
		case token.Kind == lexer.Operator:
			others = listed(otherOperator, token.Value)
		case token.Kind == lexer.Number:
			others = nearNumbers(token.Value)
		case token.Kind == lexer.String && is(i-2, "duration"):
			for _, other := range nearDurations(token.Value) {
				others = append(others, `"`+other+`"`)
			}
		case token.Kind != lexer.Identifier || is(i-1, ".") || is(i-1, "?."):
		case is(i+1, "("):
			others = listed(otherFunction, token.Value)
		default:
			others = listed(otherTruth, token.Value)
		}
		for _, other := range others {
			edits = append(edits, edit{offsets[token.From], offsets[token.To], other})
		}
	}
	return edits
}

func listed(others map[string]string, word string) []string {
	if other, ok := others[word]; ok {
		return []string{other}
	}
	return nil
}

var plainNumber = regexp.MustCompile(`^\d+(?:\.(\d+))?$`)

// nearNumbers moves a number by one in its last digit.
func nearNumbers(text string) []string {
	text = strings.ReplaceAll(text, "_", "")
	match := plainNumber.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	scale := len(match[1])
	number, _ := new(big.Rat).SetString(text)
	unit, _ := new(big.Rat).SetString("1/1" + strings.Repeat("0", scale))
	return []string{new(big.Rat).Sub(number, unit).FloatString(scale), new(big.Rat).Add(number, unit).FloatString(scale)}
}

// nearDurations moves a duration by the largest unit that goes into it evenly
// and more than once: 30m by a minute, and 1h by a minute too.
func nearDurations(text string) []string {
	length, _ := calendar.ParseDuration(text)
	for _, unit := range []int64{calendar.Day, calendar.Hour, calendar.Minute, calendar.Second, 1} {
		if length > unit && length%unit == 0 {
			return []string{value.DurationText(length - unit), value.DurationText(length + unit)}
		}
	}
	return nil
}

var periods = strings.Fields("1s 2s 5s 10s 15s 30s 1m 2m 5m 10m 15m 30m 1h 2h 3h 6h 12h 1d 1w 1mo")

// nearPeriods returns the next shorter and longer of the usual calendar periods.
func nearPeriods(text string) (near []string) {
	lengthOf := func(text string) int64 {
		period, _ := calendar.ParsePeriod(text, time.UTC) // It has been compiled, or is listed above.
		return period.Length()
	}
	own := lengthOf(text)
	at, isUsual := slices.BinarySearchFunc(periods, own, func(period string, own int64) int { return int(lengthOf(period) - own) })
	if at > 0 {
		near = append(near, periods[at-1])
	}
	if isUsual {
		at++
	}
	return append(near, periods[at:min(at+1, len(periods))]...)
}
