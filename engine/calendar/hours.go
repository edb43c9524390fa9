package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/diag"
)

// Hours is the part of each local day in which a channel is open. It includes
// its start and not its end, and may run past midnight.
type Hours struct {
	opens, closes int64
	zone          *time.Location
}

var hoursForm = regexp.MustCompile(`^([01]?\d|2[0-3]):([0-5]\d) *[-–] *(?:([01]?\d|2[0-3]):([0-5]\d)|(24):00)$`)

// ParseHours reads hours such as 08:00-21:00, 22:00-06:00 or 09:00-24:00.
func ParseHours(text string, zone *time.Location) (*Hours, error) {
	m := hoursForm.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return nil, fmt.Errorf("%s is not a range of hours; write it like 08:00-21:00", diag.Quote(text))
	}
	h := &Hours{digits(m[1])*Hour + digits(m[2])*Minute, digits(m[3]+m[5])*Hour + digits(m[4])*Minute, zone}
	if h.opens == h.closes {
		return nil, fmt.Errorf("the hours %s end when they start; leave them out to be always open", diag.Quote(text))
	}
	return h, nil
}

// Opening returns the first time from t on that is within the hours.
func (h *Hours) Opening(t int64) int64 {
	length := h.closes - h.opens
	if length < 0 {
		length += Day
	}
	for {
		s := spanAt(t, h.zone)
		opened := Floor(t+s.offset-h.opens, Day) + h.opens - s.offset
		if t < opened+length {
			return t
		}
		t = min(opened+Day, s.until)
	}
}

func (h *Hours) String() string {
	return fmt.Sprintf("%02d:%02d-%02d:%02d", h.opens/Hour, h.opens%Hour/Minute, h.closes/Hour, h.closes%Hour/Minute)
}
