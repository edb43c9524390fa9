package world

import (
	"errors"
	"fmt"
	"strings"
)

// These keep the explanation of a large scenario readable: a list has one line
// for each entry, and the path of an event has several.
const maxListed, maxPaths = 10, 5

// A report is the lines of a failure.
type report []string

func (r *report) add(depth int, line string) { *r = append(*r, strings.Repeat("  ", depth)+line) }

// addSome adds the first of count lines, and says how many it left out.
func (r *report) addSome(depth, count int, line func(i int) string) {
	for i := range min(count, maxListed) {
		r.add(depth, line(i))
	}
	if count > maxListed {
		r.add(depth, fmt.Sprintf("and %d more", count-maxListed))
	}
}

func (r report) err() error {
	if len(r) == 0 {
		return nil
	}
	return errors.New(strings.Join(r, "\n"))
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
