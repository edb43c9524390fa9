package lookup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
)

type web struct {
	client    *httpcall.Client
	address   string
	keyInPath bool
}

// openWeb can trust that the key is not in the host: no URL has a brace there.
func openWeb(declared *project.Service) (backend, error) {
	address, err := httpcall.Address(declared.URL)
	if err != nil {
		return nil, err
	}
	address, _, _ = strings.Cut(address, "#")
	if !strings.Contains(address, project.KeyPlaceholder) {
		return nil, project.ErrNoPlaceholder
	}
	path, _, _ := strings.Cut(address, "?")
	client, err := httpcall.New(httpcall.Options{Headers: declared.Headers, Connections: declared.Concurrency})
	return &web{client, address, strings.Contains(path, project.KeyPlaceholder)}, err
}

func (w *web) close() { w.client.Close() }

func (w *web) ask(ctx context.Context, key string) ([]byte, error) {
	if w.keyInPath && leavesPath(key) {
		return nil, permanent{fmt.Errorf("the key %s would name another path, however it is escaped", diag.Quote(key))}
	}
	// This escapes all but letters, digits and -_.~, so it suits a path and a query.
	escaped := strings.ReplaceAll(url.QueryEscape(key), "+", "%20")
	answer, err := w.client.Do(ctx, http.MethodGet, strings.ReplaceAll(w.address, project.KeyPlaceholder, escaped), http.Header{"Accept": {"application/json"}}, nil)
	switch {
	case httpcall.Status(err) == http.StatusNotFound:
		return nil, nil
	case err != nil && (errors.Is(err, httpcall.ErrTooLarge) || blamesKey(err)):
		return nil, permanent{err}
	case err != nil:
		return nil, err
	case jsontext.Value(answer).Kind() != '{':
		return nil, permanent{errNoObject}
	default:
		return answer, nil
	}
}

// blamesKey leaves out a refused login, a redirect and a wrong method, which any key would meet.
func blamesKey(err error) bool {
	status := httpcall.Status(err)
	general := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired}
	return !httpcall.IsOutage(err) && status >= http.StatusBadRequest && !slices.Contains(general, status)
}

// leavesPath reports whether a server that unescapes a path before it resolves
// the dots, as proxies do, would take key for a step up or for no step at all.
func leavesPath(key string) bool {
	segments := strings.FieldsFunc(key, func(char rune) bool { return char == '/' || char == '\\' })
	return len(segments) == 0 || slices.Contains(segments, ".") || slices.Contains(segments, "..")
}
