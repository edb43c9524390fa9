package features_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/weirlab/weir/features"
)

const markedUp = `Feature: <script>feature</script>
  Background:
    * the platform:
      """
      sources: {orders: {key: user, time: at, fields: {user: string, at: timestamp, note: string}}}
      channels: {push: {}}
      """
    * I submit the trigger:
      """
      id: first
      description: <iframe src=x></iframe>
      source: orders
      steps: [{limit: {count: 1}}]
      notify: {channel: push, text: "says {{ note }}"}
      """
    * "orders" receives:
      | user                     | at    | note                              |
      | "><img src=x onerror=y>  | 10:00 | </title></svg><script>z</script>  |

  Scenario: It passes
    * 1 notification is sent
    * "orders" receives:
      | user  | at    | note |
      | tardy | 09:00 | x    |
    * 1 event is late
    * "orders" receives 25 events, one every 1s:
      | user | note |
      | many | x    |

  Scenario: <object>It fails</object>
    * no notification is sent
    * 1 minute passes
`

func TestTheHTMLReportTellsWhatHappenedAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.feature")
	if err := os.WriteFile(path, []byte(markedUp), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := features.Run(t.Context(), features.Options{Paths: []string{path}, Formats: []string{"html"}, Output: &out}); !errors.Is(err, features.ErrFailed) {
		t.Fatalf("got %v, want one scenario to fail", err)
	}
	page, err := html.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	elements := map[string]int{}
	for n := range page.Descendants() {
		if n.Type == html.TextNode {
			words = append(words, strings.Fields(n.Data)...)
		} else {
			elements[n.Data]++
		}
	}
	for name, want := range map[string]int{"script": 0, "img": 0, "iframe": 0, "object": 0, "link": 0, "svg": 2} {
		if elements[name] != want {
			t.Errorf("the page has %d <%s>, want %d", elements[name], name, want)
		}
	}
	text := strings.Join(words, " ")
	for _, want := range []string{
		"1 failed 1 passed", "<script>feature</script>", "<iframe src=x></iframe>",
		`event 10:00:00 orders "><img src=x onerror=y>`,
		"watermark 10:00:00.001 orders",
		`sent 10:00:00 first "><img src=x onerror=y> by push — says </title></svg><script>z</script>`,
		"late 09:00:00 orders tardy", "and 5 more",
		"trigger first: limit", "again: weir test", "1 minute passes not run",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q:\n%s", want, text)
		}
	}
}
