// Package httpcall makes the engine's requests to other systems. Answers are
// bounded in time and size, and errors never show an address, which may hold a secret.
package httpcall

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/project"
)

// MaxAnswerBytes bounds the body of an answer, unless the Options say otherwise.
const MaxAnswerBytes = 4 << 20

// ErrTooLarge reports an answer past its bound.
var ErrTooLarge = errors.New("the answer is larger than the limit")

// TooLarge returns an ErrTooLarge that names the bound.
func TooLarge(maxBytes int) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, maxBytes>>20) }

// Options set up a Client.
type Options struct {
	// Headers go with each request. New expands their ${VARIABLES}.
	Headers map[string]string
	// Timeout is in milliseconds, and covers a whole request with its answer.
	Timeout int64
	// Connections is how many are kept open for reuse.
	Connections int
	TLS         *tls.Config
	// MaxBytes bounds the body of an answer; 0 is MaxAnswerBytes.
	MaxBytes int
}

// A Client calls one system. It is safe to share.
type Client struct {
	http     http.Client
	header   http.Header
	maxBytes int
}

// New returns a client. It follows no redirect: that would turn a POST into a
// GET that looks delivered, and could take the headers to another host.
func New(o Options) (*Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConns, transport.MaxIdleConnsPerHost = o.TLS, o.Connections, o.Connections
	c := &Client{maxBytes: cmp.Or(o.MaxBytes, MaxAnswerBytes), header: http.Header{"User-Agent": {"weir"}}, http: http.Client{
		Transport:     transport,
		Timeout:       time.Duration(o.Timeout) * time.Millisecond,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for name, content := range o.Headers {
		content, err := project.Expand(content)
		if err != nil {
			return nil, err
		}
		c.header.Set(name, strings.TrimSpace(content))
	}
	return c, nil
}

// Address expands a URL of weir.yaml, and checks what comes of it.
func Address(text string) (string, error) {
	address, err := project.Expand(text)
	if address = strings.TrimSpace(address); err == nil && !project.IsAddress(address) {
		err = errors.New("with its variables expanded, the URL is not like https://host/path")
	}
	return address, err
}

// A StatusError is an answer other than 2xx.
type StatusError struct {
	Status int
	// RetryAfter is how long the server asks to be left alone, or 0.
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the answer was %d %s", e.Status, http.StatusText(e.Status)))
}

// Status returns the HTTP status that err reports, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// RetryAfter returns the wait that the server asked for with err, or 0.
func RetryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.RetryAfter
	}
	return 0
}

// IsOutage reports whether err says that the server cannot answer just now,
// rather than that something is wrong with the request.
func IsOutage(err error) bool {
	status := Status(err)
	return status == 0 || status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooEarly || status == http.StatusTooManyRequests
}

// Do makes one request and returns the answer's body, also with a *StatusError.
func (c *Client) Do(ctx context.Context, method, address string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	request.Header = c.header.Clone()
	for name, contents := range header {
		if request.Header[name] == nil {
			request.Header[name] = contents
		}
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, Cause(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, int64(c.maxBytes)+1))
	switch {
	case response.StatusCode/100 != 2:
		return answer, &StatusError{response.StatusCode, retryAfter(response.Header)}
	case err != nil:
		return nil, Cause(err)
	case len(answer) > c.maxBytes:
		return nil, TooLarge(c.maxBytes)
	default:
		return answer, nil
	}
}

// retryAfter measures a date against the server's own clock.
func retryAfter(header http.Header) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	then, thenErr := http.ParseTime(header.Get("Retry-After"))
	now, nowErr := http.ParseTime(header.Get("Date"))
	if thenErr != nil || nowErr != nil {
		return 0
	}
	return max(then.Sub(now), 0)
}

// Cause returns why a network call failed, without where it went.
func Cause(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("looking up the host: " + dns.Err)
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return errors.New("no answer in time")
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

// Close closes the connections that are kept for reuse.
func (c *Client) Close() { c.http.CloseIdleConnections() }
