package kafka

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// A fatalError would only come again if the worker started over.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

func fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

var refusals = []error{
	kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed,
	kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed, kerr.InvalidSessionTimeout, kerr.InvalidTransactionTimeout,
	// Another process has this worker's id, and each would keep throwing the other out.
	kerr.FencedInstanceID,
}

func isFatal(err error) bool {
	_, is := errors.AsType[fatalError](err)
	return is || slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) })
}
