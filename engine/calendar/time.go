package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/diag"
)

var (
	timeForm = regexp.MustCompile(`(?i)^(\d{4})[-/](\d\d?)[-/](\d\d?)` +
		`(?:(?:T| +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,3})\d*)?)?(?: ?(AM|PM))? ?(Z|UTC|([+-])(\d\d)(?::?(\d\d))?)?)?$`)
	yearLast = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
)

// ParseTime reads RFC 3339, "2025-03-01 10:00[:05[.250]]" or a date. Without an
// offset the time is in zone: a repeated one is the first of the two, and a
// skipped one is an error, except for a date, which is when that day starts.
func ParseTime(text string, zone *time.Location) (int64, error) {
	text = strings.TrimSpace(text)
	// The pattern takes ten times as long as the library, which knows the usual forms.
	if seconds := len(time.DateTime); len(text) >= seconds && (text[10] == 'T' || text[10] == ' ') {
		assumed := "Z"
		if strings.ContainsAny(text[seconds:], "Z+-") {
			assumed = ""
		}
		if t, err := time.Parse(time.RFC3339, text[:10]+"T"+text[11:]+assumed); err == nil && assumed == "" {
			return t.UnixMilli(), nil
		} else if err == nil {
			return shownAt(t.UnixMilli(), zone, text)
		}
	}
	m := timeForm.FindStringSubmatch(text)
	if m == nil && yearLast.MatchString(text) {
		return 0, fmt.Errorf("the date %s is ambiguous, as day and month come in either order; write the year first, like 2025-03-01 10:00", diag.Quote(text))
	}
	if m == nil {
		return 0, fmt.Errorf("%s is not a time; write it like 2025-03-01 10:00:05 or 2025-03-01T10:00:05Z", diag.Quote(text))
	}
	month, day, hour, minute, second := digits(m[2]), digits(m[3]), digits(m[4]), digits(m[5]), digits(m[6])
	if m[8] != "" && hour <= 12 {
		if hour %= 12; strings.EqualFold(m[8], "PM") {
			hour += 12
		}
	}
	date := time.Date(int(digits(m[1])), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if int64(date.Month()) != month || hour > 23 || minute > 59 || second > 59 || digits(m[11]) > 23 || digits(m[12]) > 59 {
		return 0, fmt.Errorf("%s is not in the calendar; write year, month, day, like 2025-03-01 10:00", diag.Quote(text))
	}
	reading := date.UnixMilli() + hour*Hour + minute*Minute + second*Second + Millis(m[7])
	if m[9] != "" {
		return reading - offsetOf(m[10], m[11], m[12]), nil
	}
	if m[4] == "" {
		return FirstAt(reading, zone), nil
	}
	return shownAt(reading, zone, text)
}

// shownAt returns when the clock first shows a reading, which was written as text.
func shownAt(reading int64, zone *time.Location, text string) (int64, error) {
	t := FirstAt(reading, zone)
	if Reading(t, zone) != reading {
		return 0, fmt.Errorf("the clocks of %s skip %s; add the offset that you mean, like +01:00", zone, diag.Quote(text))
	}
	return t, nil
}

// digits returns the number in a group that a pattern matched, 0 if it is empty.
func digits(text string) (n int64) {
	for _, digit := range text {
		n = n*10 + int64(digit-'0')
	}
	return n
}
