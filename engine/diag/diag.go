// Package diag reports what is wrong with the files that users write: where,
// why, and what they may have meant.
package diag

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A Place is a position in a file. Lines and columns count from 1; 0 is unknown.
type Place struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", without the parts that are unknown.
func (p Place) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
		if p.Column > 0 {
			text += ":" + strconv.Itoa(p.Column)
		}
	}
	return strings.TrimPrefix(text, ":")
}

// Within takes a place counted from the start of a text, and returns it in the
// file where that text begins at start, all its lines indented alike.
func (p Place) Within(start Place) Place {
	return Place{start.File, p.Line + max(start.Line, 1) - 1, p.Column + max(start.Column, 1) - 1}
}

// A Problem is one mistake, and where it is.
type Problem struct {
	Place   Place
	Message string
}

func (p Problem) Error() string {
	if p.Place == (Place{}) {
		return p.Message
	}
	return p.Place.String() + ": " + p.Message
}

// Problems collects mistakes, so that a user sees them all at once.
type Problems []Problem

// Add notes a problem.
func (ps *Problems) Add(place Place, message string) {
	*ps = append(*ps, Problem{place, message})
}

// Include notes the problems that err holds. An error that has no place of its
// own is put at place, and nil adds nothing.
func (ps *Problems) Include(place Place, err error) {
	if many, ok := errors.AsType[Problems](err); ok {
		*ps = append(*ps, many...)
	} else if one, ok := errors.AsType[Problem](err); ok {
		*ps = append(*ps, one)
	} else if err != nil {
		ps.Add(place, err.Error())
	}
}

// Err returns the problems in the order of their places, each once, or nil.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	seen := map[Problem]bool{}
	distinct := slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
	slices.SortStableFunc(distinct, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), a.Place.Line-b.Place.Line, a.Place.Column-b.Place.Column)
	})
	return distinct
}

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}
