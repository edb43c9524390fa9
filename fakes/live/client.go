package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/weirlab/weir/engine/httpcall"
)

// A client reads the Feeds of a platform's workers.
type client struct {
	*httpcall.Client
	login http.Header
}

func (t Target) dial() (c client, err error) {
	if t.Token != "" {
		c.login = http.Header{"Authorization": {"Bearer " + t.Token}}
	}
	c.Client, err = httpcall.New(httpcall.Options{Timeout: answerTimeout.Milliseconds(), Connections: 1})
	return c, err
}

// Check reports whether Weir answers at each of the URLs.
func (t Target) Check(ctx context.Context) error {
	c, err := t.dial()
	if err != nil {
		return err
	}
	defer c.Close()
	for _, url := range t.URLs {
		if _, err := c.ask(ctx, url, ""); err != nil {
			return err
		}
	}
	return nil
}

func (c client) ask(ctx context.Context, url, query string) (b bulletin, err error) {
	body, err := c.Do(ctx, http.MethodGet, strings.TrimRight(url, "/")+Path+query, c.login, nil)
	switch {
	case httpcall.Status(err) == http.StatusUnauthorized:
		return b, errors.New("the platform at --url wants its token; give --token, or set WEIR_TOKEN")
	case httpcall.Status(err) == http.StatusPreconditionFailed:
		return b, errors.New("the worker at --url accepts no scenarios, which would write to its sources and tables; if it is not production, start it with --accept-scenarios")
	case err != nil:
		return b, fmt.Errorf("no Weir answers at --url: %w", err)
	case json.Unmarshal(body, &b) != nil || b.Project == "":
		return b, errors.New("what answers at --url is not Weir")
	}
	return b, nil
}
