package schema

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// statesUnit reports whether the schema's author has said what n's numbers count.
func (n *node) statesUnit() bool { return n.unit.per != 0 && !n.isAssumed }

func (s scalar) parseTimestamp(n *node, zone *time.Location) (value.Value, error) {
	whole, fraction, isNumber := cutNumber(s.text)
	if !isNumber {
		ms, err := parseCalendarTime(s.text, n, zone)
		return value.OfTime(withinYears(ms)), err
	}
	count, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return value.Value{}, ambiguousTime(s.text)
	}
	// The commonest form is spared the checks below, which it would pass.
	if isRecentMillis(count) && (!n.statesUnit() || n.unit == millis && !n.isLocal) {
		return value.OfTime(count), nil
	}
	bySize, isClear := unitBySize(count)
	hasFraction := strings.Trim(fraction, "0") != ""
	if n.statesUnit() {
		// No int or long has a fraction. Text is not the schema's own form of a number,
		// so one that was surely typed as a time of these years is not sent to 1970.
		mayBeOtherUnit := hasFraction && (!isClear || bySize != n.unit)
		if mayBeOtherUnit || !s.isJSONNumber() && spellsOtherTime(count, n.unit) {
			return value.Value{}, fmt.Errorf("the time %s is ambiguous, as it does not look like the schema's %s since 1970; write it like 2025-03-01 10:00:05", diag.Quote(s.text), n.unit.name)
		}
		return n.read(count, zone)
	}
	if !isClear || count == 0 && hasFraction {
		return value.Value{}, ambiguousTime(s.text)
	}
	v, err := readEpoch(count)
	if bySize != seconds {
		return v, err
	}
	if count < 0 {
		return value.OfTime(withinYears(v.Int() - calendar.Millis(fraction))), err
	}
	return value.OfTime(v.Int() + calendar.Millis(fraction)), err
}

func parseCalendarTime(text string, n *node, zone *time.Location) (int64, error) {
	switch {
	// PostgreSQL has these, and Debezium passes them on.
	case text == "infinity":
		return lastTime, nil
	case text == "-infinity":
		return firstTime, nil
	case n.isLocal && len(text) == len(isoDateLayout):
		return calendar.ParseTime(strings.TrimSuffix(text, "Z"), zone)
	default:
		return calendar.ParseTime(text, zone)
	}
}

// isoDateLayout is Debezium's IsoDate, which ends in Z whatever the database's zone.
const isoDateLayout = time.DateOnly + "Z"

func (s scalar) parseDuration(n *node) (value.Value, error) {
	_, _, isNumber := cutNumber(s.text)
	if n.statesUnit() && (isNumber || s.isJSONNumber()) {
		return n.parseCount(s.text)
	}
	if s.isJSONNumber() {
		ms, err := parseInt(s.text)
		return value.OfDuration(ms.Int()), err
	}
	length, isNegative := strings.CutPrefix(s.text, "-")
	parse := calendar.ParseDuration
	if strings.HasPrefix(length, "P") {
		parse = calendar.ParseISODuration
	} else if n.isTimeOfDay && strings.Contains(length, ":") {
		parse = calendar.ParseTimeOfDay
	}
	ms, err := parse(length)
	if isNegative {
		ms = -ms
	}
	return value.OfDuration(ms), err
}

// parseCount reads a number of the duration n's unit.
func (n *node) parseCount(text string) (value.Value, error) {
	parse := parseInt
	if n.base == avroDouble {
		parse = parseFloat
	}
	count, err := parse(text)
	if err != nil {
		return count, err
	}
	return n.readCount(count)
}

// readCount returns the duration that an int or a float counts.
func (m *meaning) readCount(count value.Value) (value.Value, error) {
	if count.Kind() == value.Int {
		return m.read(count.Int(), nil)
	}
	whole := math.Floor(count.Float())
	if math.IsNaN(whole) || math.Abs(whole) >= math.MaxInt64 {
		return value.Value{}, fmt.Errorf("%s %s is no duration", diag.Quote(count.Text(nil)), m.unit.name)
	}
	return m.read(int64(whole), nil)
}

// spell writes a timestamp or duration that a string carries.
func (m *meaning) spell(ms int64, zone *time.Location) string {
	switch {
	case m.isTimeOfDay:
		return calendar.FormatTimeOfDay(ms)
	case m.kind == value.Duration:
		return calendar.FormatISODuration(ms)
	case m.isLocal:
		return time.UnixMilli(ms).In(zone).Format(isoDateLayout)
	default:
		return time.UnixMilli(ms).UTC().Format(time.RFC3339Nano)
	}
}

// cutNumber cuts digits, with an optional minus, at their optional point.
func cutNumber(text string) (whole, fraction string, isNumber bool) {
	whole, fraction, _ = strings.Cut(text, ".")
	digits := strings.TrimPrefix(whole, "-")
	return whole, fraction, digits != "" && isDigits(digits) && isDigits(fraction)
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return true
}
