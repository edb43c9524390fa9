package monitor

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weirlab/weir/engine/httpcall"
)

// template keeps keys whole, and keeps the first text that looks like a date
// from making its field refuse all others.
const template = `{"index_patterns":["%s-20*"],"priority":200,"template":{"mappings":{"date_detection":false,"properties":{
"@timestamp":{"type":"date"},"level":{"type":"keyword"},"worker":{"type":"keyword"},
"trace":{"properties":{"key":{"type":"keyword","ignore_above":8000},"trigger":{"type":"keyword"}}}}}}}`

// A shipper is an io.Writer that takes one JSON document at a time and stores
// it in Elasticsearch or OpenSearch, in the background.
type shipper struct {
	server Search
	log    *slog.Logger
	outbox *outbox
	// run and count give each document an id, so that a retry replaces it.
	run      string
	count    atomic.Int64
	prepared bool
}

func newShipper(server Search, log *slog.Logger) *shipper {
	s := &shipper{server: server, log: log.With("server", "elasticsearch"), run: rand.Text()}
	s.outbox = newOutbox(s.send, s.log)
	return s
}

func (s *shipper) Write(document []byte) (int, error) {
	s.outbox.add(fmt.Sprintf(`{"index":{"_index":"%s-%s","_id":"%s-%d"}}`+"\n%s",
		s.server.Index, time.Now().UTC().Format("2006.01.02"), s.run, s.count.Add(1), document))
	return len(document), nil
}

func (s *shipper) send(ctx context.Context, lines []string) (again []string, err error) {
	if !s.prepared {
		_, err := s.server.call(ctx, http.MethodPut, "/_index_template/"+s.server.Index, "application/json", fmt.Sprintf(template, s.server.Index))
		status := httpcall.Status(err)
		if s.prepared = err == nil || status == http.StatusForbidden || isBadContent(status); !s.prepared {
			return lines, err
		} else if err != nil {
			s.log.Warn("cannot install the index template; the server will guess the fields' types", "error", err)
		}
	}
	body, err := s.server.call(ctx, http.MethodPost, "/_bulk", "application/x-ndjson", strings.Join(lines, ""))
	if isBadContent(httpcall.Status(err)) {
		return nil, err
	} else if err != nil {
		return lines, err
	}
	// A status of 200 says nothing of the single documents.
	var answer struct {
		Items []struct {
			Index struct {
				Status int `json:"status"`
				Error  struct {
					Type string `json:"type"`
				} `json:"error"`
			} `json:"index"`
		} `json:"items"`
	}
	if json.Unmarshal(body, &answer) != nil || len(answer.Items) != len(lines) {
		return lines, fmt.Errorf("%s does not answer as the bulk API does", s.server.URL)
	}
	for i, item := range answer.Items {
		if status := item.Index.Status; status/100 != 2 {
			err = fmt.Errorf("a document got status %d: %s", status, item.Index.Error.Type)
			if !isBadContent(status) {
				again = append(again, lines[i])
			}
		}
	}
	return again, err
}

// A Story may be much larger than a service's answer. Without headers, New cannot fail.
var searchClient, _ = httpcall.New(httpcall.Options{Connections: 2, MaxBytes: 256 << 20})

func (s Search) call(ctx context.Context, method, path, contentType, body string) ([]byte, error) {
	request := http.Request{Header: http.Header{"Content-Type": {contentType}}}
	if s.APIKey != "" {
		request.Header.Set("Authorization", "ApiKey "+s.APIKey)
	} else if s.Username != "" {
		request.SetBasicAuth(s.Username, s.Password)
	}
	return searchClient.Do(ctx, method, strings.TrimRight(s.URL, "/")+path, request.Header, []byte(body))
}
