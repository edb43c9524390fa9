package kafka

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
)

const (
	quietAfter = 10 * time.Second
	// remindAfter is how long the log leaves a quiet partition alone once it has named it.
	remindAfter = 10 * time.Minute
	maxListed   = 8
)

// quietWatch finds the partitions, of all workers, that hold triggers back because
// nothing is written to them. It is safe for concurrent use.
type quietWatch struct {
	topics Topics
	log    *slog.Logger

	mutex      sync.Mutex
	partitions map[*project.Input][]partitionEnd
	looked     time.Time
	awaited    map[string][]string
}

type partitionEnd struct {
	offset       int64
	since, named time.Time
}

func (q *quietWatch) committed(status engine.Status) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.awaited = status.Awaited
}

// note takes the ends of the topics, and logs what has become quiet.
func (q *quietWatch) note(ends map[string][]int64, now time.Time) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.looked = now
	for _, in := range q.topics.Project.Inputs {
		if in.HasWatermark && in.IdleAfter == 0 {
			q.noteEnds(in, ends[q.topics.Input(in)])
			q.logQuiet(in)
		}
	}
}

func (q *quietWatch) noteEnds(in *project.Input, ends []int64) {
	known := q.partitions[in]
	known = append(known, make([]partitionEnd, max(len(ends)-len(known), 0))...)
	for number := range known {
		// One that cannot be asked is not known to be quiet.
		end := int64(control.UnknownOffset)
		if number < len(ends) {
			end = ends[number]
		}
		if p := &known[number]; p.since.IsZero() || end != p.offset || end == control.UnknownOffset {
			p.offset, p.since = end, q.looked
		}
	}
	q.partitions[in] = known
}

// quiet returns an input's quiet partitions. One that is empty may count at once.
func (q *quietWatch) quiet(in *project.Input, countsEmpty bool) (numbers []int) {
	for number, p := range q.partitions[in] {
		if q.looked.Sub(p.since) >= quietAfter || countsEmpty && p.offset == 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (q *quietWatch) logQuiet(in *project.Input) {
	numbers, triggers := q.quiet(in, false), q.awaited[in.Name]
	isDue := func(number int) bool { return q.looked.Sub(q.partitions[in][number].named) > remindAfter }
	if len(triggers) == 0 || !slices.ContainsFunc(numbers, isDue) {
		return
	}
	for _, number := range numbers {
		q.partitions[in][number].named = q.looked
	}
	q.log.Warn(describeQuiet(in, numbers, triggers), "source", in.Name, "partitions", numbers)
}

// Holds says, for each input, which quiet partitions hold which triggers back, and what to do.
func (r *Runtime) Holds() (texts []string) {
	q := &r.quiet
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, in := range q.topics.Project.Inputs {
		if numbers, triggers := q.quiet(in, false), q.awaited[in.Name]; len(numbers) > 0 && len(triggers) > 0 {
			texts = append(texts, describeQuiet(in, numbers, triggers))
		}
	}
	return texts
}

// warningFor is Holds for a trigger that is being submitted.
func (q *quietWatch) warningFor(program *trigger.Program) string {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	var texts []string
	for _, in := range program.HeldBy() {
		if numbers := q.quiet(in, true); len(numbers) > 0 {
			texts = append(texts, describeQuiet(in, numbers, []string{program.ID}))
		}
	}
	return strings.Join(texts, "\n")
}

func describeQuiet(in *project.Input, numbers []int, triggers []string) string {
	var partitions, ids []string
	for _, number := range numbers {
		partitions = append(partitions, strconv.Itoa(number))
	}
	for _, id := range triggers {
		ids = append(ids, strconv.Quote(id))
	}
	subject := fmt.Sprintf("partition %s of %q is quiet, and holds", partitions[0], in.Name)
	if len(numbers) > 1 {
		subject = fmt.Sprintf("partitions %s of %q are quiet, and hold", listSome(partitions), in.Name)
	}
	return fmt.Sprintf("%s back %s; have the producer send pings to every partition, or set idle_after on %q in weir.yaml", subject, listSome(ids), in.Name)
}

func listSome(items []string) string {
	if len(items) <= maxListed {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], ", "), len(items)-maxListed)
}
