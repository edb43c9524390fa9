package replay

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
)

// The changes in a comparison.
const Gained, Lost = "gained", "lost"

// maxChangesShown is how many changes of each kind a report lists.
const maxChangesShown = 20

// A Comparison tells who gains a notification and who loses one.
type Comparison struct {
	project      *project.Project
	gained, lost changes
	kept         int64
}

type changes struct {
	count      int64
	first      []engine.Notification
	recipients map[uint64]struct{}
}

// An occasion is what makes notifications of one time the same, whatever they say.
type occasion struct{ trigger, to string }

// Compare goes through two results of one recording, and gives each change to
// visit. replaces maps the id of a trigger in after to its id in before, if they differ.
func Compare(before, after *Result, replaces map[string]string, visit func(Row) error) (*Comparison, error) {
	c := &Comparison{project: before.recording.Project}
	sides := [2]*merge{before.notifications.merge(), after.notifications.merge()}
	hasMore := [2]bool{sides[0].next(), sides[1].next()}
	for hasMore[0] || hasMore[1] {
		time := engine.Forever
		for i, side := range sides {
			if hasMore[i] {
				time = min(time, side.key)
			}
		}
		var groups [2][]engine.Notification
		for i, side := range sides {
			for ; hasMore[i] && side.key == time; hasMore[i] = side.next() {
				var n engine.Notification
				if err := json.Unmarshal(side.data, &n); err != nil {
					return nil, err
				}
				if reaches(n.Reason) {
					groups[i] = append(groups[i], n)
				}
			}
		}
		if err := c.pair(groups[0], groups[1], replaces, visit); err != nil {
			return nil, err
		}
	}
	return c, cmp.Or(sides[0].err, sides[1].err)
}

// pair matches the notifications of one millisecond.
func (c *Comparison) pair(before, after []engine.Notification, replaces map[string]string, visit func(Row) error) error {
	unmatched := map[occasion]int{}
	for _, n := range before {
		unmatched[occasion{n.Trigger, n.To}]++
	}
	for _, n := range after {
		if o := (occasion{cmp.Or(replaces[n.Trigger], n.Trigger), n.To}); unmatched[o] > 0 {
			unmatched[o]--
			c.kept++
		} else if err := visit(Row{Gained, c.gained.add(n)}); err != nil {
			return err
		}
	}
	for _, n := range slices.Backward(before) {
		if o := (occasion{n.Trigger, n.To}); unmatched[o] > 0 {
			unmatched[o]--
			if err := visit(Row{Lost, c.lost.add(n)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *changes) add(n engine.Notification) engine.Notification {
	if c.count++; c.count == 1 {
		c.recipients = map[uint64]struct{}{}
	}
	if c.recipients[xxh3.HashString(n.To)] = struct{}{}; len(c.first) < maxChangesShown {
		c.first = append(c.first, n)
	}
	return n
}

// Report writes the comparison for people, below a title.
func (c *Comparison) Report(out io.Writer, title string) error {
	table := newTable(out)
	fmt.Fprintf(table, "\n%s: %d gained, %d lost, %d unchanged\n", title, c.gained.count, c.lost.count, c.kept)
	c.list(table, "Gained", c.gained)
	c.list(table, "Lost", c.lost)
	return table.Flush()
}

func (c *Comparison) list(table io.Writer, title string, all changes) {
	if all.count == 0 {
		return
	}
	fmt.Fprintf(table, "\n%s, by %s\n", title, counted(int64(len(all.recipients)), "recipient"))
	for _, n := range all.first {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", printable(n.To), showTime(n.Time.UnixMilli(), c.project), n.Trigger, printable(n.Text))
	}
	if more := all.count - int64(len(all.first)); more > 0 {
		fmt.Fprintf(table, "  and %d more; --out writes them all\n", more)
	}
}
