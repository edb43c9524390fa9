package deliver

import (
	"net/http"
	"slices"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/httpcall"
)

// WithheldRefused is the reason of a notification that its webhook will not take.
const WithheldRefused = "refused"

const (
	firstBackoff  = calendar.Second
	maxBackoff    = 30 * calendar.Second
	maxRetryAfter = calendar.Hour
	// After downAfter failures in a row, one notification at a time probes the channel.
	downAfter = 5
	// A notification is given up once it has had maxStrikes over patience or longer.
	maxStrikes = 10
	patience   = 15 * calendar.Minute
)

// doubtful statuses may be about one notification, or about a token or a
// deployment that someone is about to put right.
var doubtful = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
	http.StatusMethodNotAllowed, http.StatusProxyAuthRequired, http.StatusConflict,
}

// health is what is known of a channel's webhook.
type health struct {
	// successes counts deliveries, to tell if there was one between two failures.
	successes uint64
	// failures counts outages since the last delivery. One notification that
	// fails again and again counts once, or it would slow all the others.
	failures    int
	lastFailed  *record
	probes      int
	pausedUntil int64
}

// A record is what one notification's attempts have shown.
type record struct {
	attempts int
	// strikes counts the failures that seem to be this notification's own.
	strikes     int
	firstStrike int64
	isHopeless  bool
	// successes is the channel's count when this one last failed.
	successes uint64
}

func (h *health) isDown() bool { return h.failures >= downAfter }

// succeeded leaves a pause standing, since it may be a Retry-After.
func (h *health) succeeded() {
	h.successes++
	h.failures, h.probes, h.lastFailed = 0, 0, nil
}

func (h *health) resume() { h.failures, h.probes, h.pausedUntil = 0, 0, 0 }

// failed judges an attempt, and says when to make the next, if ever.
func (h *health) failed(r *record, err error, now int64) (retryAt int64, again bool) {
	status := httpcall.Status(err)
	if httpcall.IsOutage(err) {
		h.noteOutage(r, err, now)
		// An outage loses nothing, however long. But a 5xx for this notification
		// while others get through is no outage.
		if status >= 500 && r.attempts > 0 && r.successes != h.successes {
			r.strike(now)
		}
	} else {
		h.failures, h.probes = 0, 0
		if status >= 400 && !slices.Contains(doubtful, status) {
			return 0, false
		}
		r.strike(now)
	}
	r.attempts, r.successes = r.attempts+1, h.successes
	return now + backoff(r.attempts), !r.isHopeless
}

func (h *health) noteOutage(r *record, err error, now int64) {
	if h.lastFailed != r {
		h.failures, h.lastFailed = h.failures+1, r
	}
	// Attempts that were in flight when the pause began do not lengthen it.
	if h.isDown() && now >= h.pausedUntil {
		h.probes++
		h.pausedUntil = now + backoff(h.probes)
	}
	if asked := httpcall.RetryAfter(err).Milliseconds(); asked > 0 {
		h.pausedUntil = max(h.pausedUntil, now+min(asked, maxRetryAfter))
	}
}

func (r *record) strike(now int64) {
	if r.strikes++; r.strikes == 1 {
		r.firstStrike = now
	}
	r.isHopeless = r.strikes >= maxStrikes && now-r.firstStrike >= patience
}

func backoff(failures int) int64 { return min(firstBackoff<<min(failures-1, 10), maxBackoff) }
