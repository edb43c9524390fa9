package monitor

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/weirlab/weir/engine"
)

// MaxStory is how many of a key's newest steps a search returns.
const MaxStory = 10_000

// A Story is the traces of one key, by event and then along each trigger.
type Story []engine.Trace

// logLine is as much of a line of the log as a Story needs.
type logLine struct {
	Trace *engine.Trace `json:"trace"`
}

func (s *Story) add(key string, line logLine) {
	if line.Trace != nil && line.Trace.Key == key {
		*s = append(*s, *line.Trace)
	}
}

// Sorted puts traces in a story's order, in place, and drops repeats.
func (s Story) Sorted() Story {
	slices.SortStableFunc(s, func(a, b engine.Trace) int {
		return cmp.Or(cmp.Compare(a.EventTime, b.EventTime), cmp.Compare(a.Input, b.Input),
			cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset),
			cmp.Compare(a.Trigger, b.Trigger), cmp.Compare(a.Index, b.Index), cmp.Compare(a.Time, b.Time))
	})
	return slices.Compact(s)
}

// ReadStory finds a key's story in the text of workers' logs. It skips what is
// not JSON, and whatever a collector has put in front of a line.
func ReadStory(logs io.Reader, key string) (Story, error) {
	var story Story
	for reader := bufio.NewReader(logs); ; {
		text, err := reader.ReadBytes('\n')
		var line logLine
		if start := bytes.IndexByte(text, '{'); start >= 0 && json.Unmarshal(text[start:], &line) == nil {
			story.add(key, line)
		}
		if errors.Is(err, io.EOF) {
			return story.Sorted(), nil
		} else if err != nil {
			return nil, err
		}
	}
}

// Story finds a key's story in the shipped logs.
func (s Search) Story(ctx context.Context, key string) (Story, error) {
	quoted, _ := json.Marshal(key) // a string always encodes
	// A phrase also matches where the index template could not be installed.
	query := fmt.Sprintf(`{"size":%d,"sort":{"@timestamp":"desc"},"query":{"match_phrase":{"trace.key":%s}}}`, MaxStory, quoted)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := s.call(ctx, http.MethodPost, "/"+s.Index+"-20*/_search", "application/json", query)
	if err != nil {
		return nil, fmt.Errorf("cannot search the log: %w", err)
	}
	var answer struct {
		Hits struct {
			Hits []struct {
				Source logLine `json:"_source"`
			} `json:"hits"`
		} `json:"hits"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return nil, fmt.Errorf("%s does not answer as the search API does: %w", s.URL, err)
	}
	var story Story
	for _, hit := range slices.Backward(answer.Hits.Hits) {
		story.add(key, hit.Source)
	}
	return story.Sorted(), nil
}

// Write prints each event and, under it, what each trigger's steps did with it.
func (s Story) Write(out io.Writer, zone *time.Location) {
	local := func(ms int64) string { return time.UnixMilli(ms).In(zone).Format(time.DateTime + ".000") }
	for i, t := range s {
		newEvent := i == 0 || t.Position != s[i-1].Position
		if newEvent {
			fmt.Fprintf(out, "%s  %s, partition %d, offset %d\n", local(t.EventTime), t.Input, t.Partition, t.Offset)
		}
		if t.Trigger != "" && (newEvent || t.Trigger != s[i-1].Trigger) {
			fmt.Fprintf(out, "  trigger %s\n", t.Trigger)
		}
		later := ""
		if t.Time != t.EventTime {
			later = "at " + local(t.Time) + ": "
		}
		fmt.Fprintf(out, "    %-15s %-7s %s%s\n", t.Step, t.Outcome, later, t.Detail)
	}
}
