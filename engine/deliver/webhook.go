package deliver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
)

// IdempotencyHeader carries the notification's id, by which a webhook knows a repeat.
const IdempotencyHeader = "Idempotency-Key"

// Webhooks returns a Sender, by name, for each channel that has a webhook. It
// expands their ${VARIABLES}.
func Webhooks(p *project.Project) (map[string]Sender, error) {
	senders := map[string]Sender{}
	var problems diag.Problems
	for _, c := range p.Channels {
		if c.Webhook == "" {
			continue
		}
		address, addressErr := httpcall.Address(c.Webhook)
		client, clientErr := httpcall.New(httpcall.Options{Headers: c.Headers, Timeout: c.Timeout, Connections: c.Concurrency})
		if err := errors.Join(addressErr, clientErr); err != nil {
			problems.Add(diag.Place{}, fmt.Sprintf("channel %q: %v", c.Name, err))
		}
		senders[c.Name] = webhook{client, address}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return senders, nil
}

// Fingerprints returns a hash of each webhook's host and path, by channel. The rest of
// an address is where tokens go, which may change freely.
func Fingerprints(p *project.Project) (map[string]string, error) {
	hashes := map[string]string{}
	for _, c := range p.Channels {
		if c.Webhook == "" {
			continue
		}
		address, err := httpcall.Address(c.Webhook)
		if err != nil {
			return nil, fmt.Errorf("channel %q: %w", c.Name, err)
		}
		parsed, err := url.Parse(address)
		if err != nil {
			return nil, fmt.Errorf("channel %q: the URL is not valid", c.Name)
		}
		hashes[c.Name] = fmt.Sprintf("%.16x", sha256.Sum256([]byte(parsed.Host+parsed.Path)))
	}
	return hashes, nil
}

type webhook struct {
	client  *httpcall.Client
	address string
}

func (w webhook) Send(ctx context.Context, n engine.Notification) error {
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	_, err = w.client.Do(ctx, http.MethodPost, w.address, http.Header{"Content-Type": {"application/json"}, IdempotencyHeader: {n.ID}}, body)
	if errors.Is(err, httpcall.ErrTooLarge) {
		// The status was 2xx, and the body is of no interest.
		return nil
	}
	return err
}
