package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/weirlab/weir/engine/httpcall"
)

const (
	// patience is how long a prefix alone may fail in a way that can pass, such as a 500.
	patience = 15 * time.Second
	// confirmations is how often a prefix is asked for again once the registry is seen to
	// serve. With one, a load balancer that alternates between a sound server and a broken
	// one would send each request for the prefix to the broken one.
	confirmations = 2
	// firstUnusedID is far above the ids that registries give out.
	firstUnusedID = 1 << 30
)

// fetchOrBlame fetches a schema, or decides whether the prefix or the registry is at fault.
//
// The answer alone rarely tells: a 404 comes for a route that this registry lacks, and
// from a wrong URL. Yet a mistake is costly either way, for one record would stop a worker
// for ever, or an outage would fail sound events. So a prefix is blamed only if it goes on
// failing while the registry answers another question.
func (c *Client) fetchOrBlame(ctx context.Context, prefix []byte, last failure) (Writer, failure) {
	writer, err := c.fetch(ctx, prefix)
	if !isAmbiguous(err) {
		return writer, failure{err: err}
	}
	if !c.isServing(ctx) {
		return Writer{}, failure{err: withHint(err)}
	}
	// An outage may have ended between the two questions.
	for range confirmations {
		writer, err = c.fetch(ctx, prefix)
		if !isAmbiguous(err) {
			return writer, failure{err: err}
		}
	}
	since := cmp.Or(last.aloneSince, c.now())
	if !mayPass(err) || c.now().Sub(since) >= patience {
		err = fmt.Errorf("%w: %w, while the registry answers for other ids", ErrUnknown, err)
	}
	return Writer{}, failure{err: err, aloneSince: since}
}

// isAmbiguous reports whether err could be the fault of either the prefix or the registry.
func isAmbiguous(err error) bool {
	switch httpcall.Status(err) {
	case http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusTooManyRequests:
		// These are about the caller, whatever it asks for.
		return false
	default:
		return err != nil && !errors.Is(err, ErrUnknown)
	}
}

// mayPass reports whether the same request could soon get another answer. A 403 can,
// as the right to read a new subject may be on its way.
func mayPass(err error) bool {
	if errors.Is(err, httpcall.ErrTooLarge) {
		return false
	}
	return httpcall.IsOutage(err) || httpcall.Status(err) == http.StatusForbidden
}

// isServing asks for an id that nobody has used, and expects the registry's own "no such
// schema". That takes the same login and storage as a real lookup, and no cache holds it.
func (c *Client) isServing(ctx context.Context) bool {
	_, err := c.api.byPrefix(ctx, Prefix(firstUnusedID+rand.Int32N(firstUnusedID)))
	if httpcall.Status(err) == http.StatusNotFound {
		// A proxy may have put its own page in place of the registry's error.
		return c.api.hasListing(ctx)
	}
	return err == nil || errors.Is(err, ErrUnknown)
}
