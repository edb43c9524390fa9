package calendar

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/weirlab/weir/engine/diag"
)

var (
	isoDuration = regexp.MustCompile(`^P(?:(-?\d{1,9})Y)?(?:(-?\d{1,9})M)?(?:(-?\d{1,9})W)?(?:(-?\d{1,9})D)?` +
		`(?:T(?:(-?\d{1,9})H)?(?:(-?\d{1,9})M)?(?:(-?)(\d{1,12})(?:[.,](\d+))?S)?)?$`)
	timeOfDay = regexp.MustCompile(`^(\d{1,3}):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?(?:Z|([+-])(\d\d)(?::?([0-5]\d))?)?$`)
)

// ParseISODuration reads ISO 8601's P1DT2H3M4.5S. Each part may have a sign.
func ParseISODuration(text string) (int64, error) {
	m := isoDuration.FindStringSubmatch(text)
	if m == nil || strings.HasSuffix(text, "P") || strings.HasSuffix(text, "T") {
		return 0, fmt.Errorf("%s is not a duration; write it like 1h30m or PT1H30M", diag.Quote(text))
	}
	if signed(m[1]) != 0 || signed(m[2]) != 0 {
		return 0, fmt.Errorf("%s is not a duration, because months and years differ in length", diag.Quote(text))
	}
	seconds := digits(m[8])*Second + Millis(m[9])
	if m[7] == "-" {
		seconds = -seconds
	}
	return signed(m[3])*Week + signed(m[4])*Day + signed(m[5])*Hour + signed(m[6])*Minute + seconds, nil
}

// FormatISODuration writes every part, as Debezium does.
func FormatISODuration(ms int64) string {
	sign, rest := "", ms%Minute
	if rest < 0 {
		sign, rest = "-", -rest
	}
	return fmt.Sprintf("P0Y0M%dDT%dH%dM%s%d.%03dS", ms/Day, ms%Day/Hour, ms%Hour/Minute, sign, rest/Second, rest%Second)
}

// ParseTimeOfDay reads 10:30[:05[.250]] as the time since midnight. With an
// offset, that is UTC's midnight. Hours may pass 23, as in MySQL's TIME.
func ParseTimeOfDay(text string) (int64, error) {
	m := timeOfDay.FindStringSubmatch(text)
	if m == nil {
		return 0, fmt.Errorf("%s is not a time of day; write it like 10:30:05", diag.Quote(text))
	}
	ms := digits(m[1])*Hour + digits(m[2])*Minute + digits(m[3])*Second + Millis(m[4])
	offset := offsetOf(m[5], m[6], m[7])
	if offset == 0 {
		return ms, nil
	}
	return ms - offset - Floor(ms-offset, Day), nil
}

// FormatTimeOfDay writes a time since UTC's midnight.
func FormatTimeOfDay(ms int64) string {
	if ms < 0 {
		return "-" + FormatTimeOfDay(-max(ms, -MaxDuration))
	}
	return fmt.Sprintf("%02d:%02d:%02d.%03dZ", ms/Hour, ms%Hour/Minute, ms%Minute/Second, ms%Second)
}

// Millis returns the whole milliseconds in the digits after a second's point.
func Millis(fraction string) int64 { return digits((fraction + "000")[:3]) }

func offsetOf(sign, hours, minutes string) int64 {
	offset := digits(hours)*Hour + digits(minutes)*Minute
	if sign == "-" {
		return -offset
	}
	return offset
}

func signed(text string) int64 {
	size, isNegative := strings.CutPrefix(text, "-")
	if isNegative {
		return -digits(size)
	}
	return digits(size)
}
