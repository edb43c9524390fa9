package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
)

const (
	timeout = 10 * calendar.Second
	// An unknown id is asked for again after unknownFor, as it may yet be
	// registered. Garbage can hold any id, so only maxFailed are remembered.
	unknownFor = 30 * time.Second
	maxFailed  = 10_000
	// maxReferences bounds the schemas that one schema may bring along.
	maxReferences = 200
)

// A Client asks one registry. It is safe to share.
type Client struct {
	kind Kind
	api  api
	http *httpcall.Client
	now  func() time.Time

	mu     sync.Mutex
	known  map[string]Writer
	failed map[string]failure
}

// A failure is how the last lookup of a prefix ended, unless err is nil.
type failure struct {
	err error
	at  time.Time
	// aloneSince is when the prefix began to fail while the registry served
	// others. It is zero if that is not the case.
	aloneSince time.Time
}

// An api is what differs between the kinds of registry.
type api interface {
	byPrefix(ctx context.Context, prefix []byte) (document, error)
	byVersion(ctx context.Context, v version) (document, error)
	// hasListing reports whether a route that needs no id answers as a registry's does.
	hasListing(ctx context.Context) bool
	register(ctx context.Context, topic, text string) (prefix []byte, err error)
}

// A document is a schema's text, with the schemas whose types it uses.
type document struct {
	text       string
	references []version
}

type version struct {
	subject string
	number  int
}

// New returns a client. It expands the ${VARIABLES}, and makes no request.
func New(c project.Registry) (*Client, error) {
	if c.URL == "" {
		return nil, errors.New(`events in Avro need a schema registry; give its "url" under "registry" in weir.yaml`)
	}
	address, err := httpcall.Address(c.URL)
	if err = errors.Join(err, project.ExpandAll(&c.Username, &c.Password)); err != nil {
		return nil, fmt.Errorf("registry: %w", err)
	}
	// Address has parsed it before.
	base, _ := url.Parse(strings.TrimRight(address, "/"))
	if c.Username != "" {
		base.User = url.UserPassword(c.Username, c.Password)
	}
	options := httpcall.Options{Timeout: timeout, Connections: 2}
	if c.TLS != nil {
		if options.TLS, err = c.TLS.Config(); err != nil {
			return nil, fmt.Errorf("registry: %w", err)
		}
	}
	client := &Client{kind: Kind(c.Kind), now: time.Now, known: map[string]Writer{}, failed: map[string]failure{}}
	if client.http, err = httpcall.New(options); err != nil {
		return nil, err
	}
	if client.kind == Hortonworks {
		client.api = newHortonworks(client.http, base.String())
	} else {
		client.api = confluent{endpoint{client.http, base.String(), "application/vnd.schemaregistry.v1+json"}}
	}
	return client, nil
}

// Close closes the client's idle connections.
func (c *Client) Close() { c.http.Close() }

// Lookup returns the schema that a prefix names, from memory if it can. An
// error is ErrUnknown, or else the caller should ask again: that goes on for as
// long as the registry is down, but not for ever because of one prefix.
func (c *Client) Lookup(ctx context.Context, prefix []byte) (Writer, error) {
	// A prefix from a header has not been through Split.
	if !c.kind.isPrefix(prefix) {
		return Writer{}, askedFor(prefix, fmt.Errorf("%w: that is no %v prefix", ErrUnknown, c.kind))
	}
	c.mu.Lock()
	writer, isKnown := c.known[string(prefix)]
	last := c.failed[string(prefix)]
	c.mu.Unlock()
	if isKnown {
		return writer, nil
	}
	if errors.Is(last.err, ErrUnknown) && c.now().Sub(last.at) < unknownFor {
		return Writer{}, last.err
	}

	writer, failed := c.fetchOrBlame(ctx, prefix, last)
	if failed.err != nil {
		failed.err = askedFor(prefix, failed.err)
		failed.at = c.now()
	}
	c.remember(prefix, writer, failed)
	return writer, failed.err
}

func askedFor(prefix []byte, err error) error {
	return fmt.Errorf("the registry, asked for the prefix %.17x: %w", prefix, err)
}

func (c *Client) remember(prefix []byte, writer Writer, failed failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if failed.err == nil {
		c.known[string(prefix)] = writer
		delete(c.failed, string(prefix))
		return
	}
	if len(c.failed) >= maxFailed {
		clear(c.failed)
	}
	c.failed[string(prefix)] = failed
}

func (c *Client) fetch(ctx context.Context, prefix []byte) (Writer, error) {
	doc, err := c.api.byPrefix(ctx, prefix)
	if err != nil {
		return Writer{}, err
	}
	referenced, err := c.appendReferenced(ctx, nil, doc, map[version]bool{})
	if err != nil {
		return Writer{}, err
	}
	s, err := schema.FromAvro(doc.text, referenced...)
	if err != nil {
		return Writer{}, fmt.Errorf("%w: %w", ErrUnknown, err)
	}
	return Writer{Schema: s, JSON: prefix[0] == hortonJSON}, nil
}

// appendReferenced appends the schemas that doc needs, each after its own.
func (c *Client) appendReferenced(ctx context.Context, texts []string, doc document, seen map[version]bool) ([]string, error) {
	for _, reference := range doc.references {
		if seen[reference] {
			continue
		}
		if seen[reference] = true; len(seen) > maxReferences {
			return nil, fmt.Errorf("%w: it refers to more than the limit of %d others", ErrUnknown, maxReferences)
		}
		inner, err := c.api.byVersion(ctx, reference)
		if err != nil {
			return nil, fmt.Errorf("its reference to %q: %w", reference.subject, err)
		}
		if texts, err = c.appendReferenced(ctx, texts, inner, seen); err != nil {
			return nil, err
		}
		texts = append(texts, inner.text)
	}
	return texts, nil
}

// Register makes s a version of the topic's schema, unless it is one, and
// returns the prefix for events written with it.
func (c *Client) Register(ctx context.Context, topic string, s *schema.Schema) ([]byte, error) {
	prefix, err := c.api.register(ctx, topic, s.Avro)
	if httpcall.Status(err) == http.StatusConflict {
		return nil, fmt.Errorf("the registry finds the schema of %q incompatible with an earlier version; make it compatible, or use a new topic", topic)
	} else if err != nil {
		return nil, fmt.Errorf("registering the schema of %q: %w", topic, withHint(err))
	}
	return prefix, nil
}
