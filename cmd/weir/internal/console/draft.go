package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/yamldoc"
)

// A draft is a trigger in one of its two forms.
type draft struct {
	YAML *string `json:"yaml"`
	Tree *node   `json:"tree"`
}

type checkedDraft struct {
	YAML string `json:"yaml"`
	// Tree is nil if the text is not YAML.
	Tree     *node     `json:"tree"`
	Problems []problem `json:"problems"`
	id       string
}

type problem struct {
	// Path holds the keys and the positions, from 0, that lead to the value.
	Path      []string `json:"path"`
	Line      int      `json:"line"`
	Column    int      `json:"column"`
	Message   string   `json:"message"`
	IsMissing bool     `json:"missing,omitzero"`
}

func (d draft) check(p *project.Project) (checked checkedDraft, err error) {
	if (d.YAML == nil) == (d.Tree == nil) {
		return checked, refuse(http.StatusBadRequest, `give either "yaml" or "tree"`)
	}
	if d.YAML != nil {
		checked.YAML = *d.YAML
	} else if checked.YAML, err = d.Tree.render(); err != nil {
		return checked, refuse(http.StatusBadRequest, "the tree cannot be written as YAML: "+err.Error())
	}
	if tree, err := parseTree(checked.YAML); err == nil {
		checked.Tree = &tree
	}
	program, err := trigger.Compile(p, checked.YAML, diag.Place{})
	if err == nil {
		checked.id = program.ID
	}
	var found diag.Problems
	found.Include(diag.Place{}, err)
	checked.Problems = locate(found, checked.YAML)
	return checked, nil
}

// A spot is where a key or a value begins.
type spot struct {
	place diag.Place
	path  []string
}

func comparePlace(s spot, p diag.Place) int {
	return cmp.Or(s.place.Line-p.Line, s.place.Column-p.Column)
}

// locate gives each problem the path of the last value that begins at or before
// it. A block map begins where its first key does, and takes what is reported there.
func locate(found diag.Problems, text string) []problem {
	var spots []spot
	if root, err := yamldoc.Parse(text, diag.Place{}); err == nil {
		spots = appendSpots(nil, root, nil)
		slices.SortStableFunc(spots, func(a, b spot) int { return comparePlace(a, b.place) })
	}
	var problems []problem
	for _, each := range found {
		p := problem{Line: each.Place.Line, Column: each.Place.Column, Message: each.Message}
		if at, isExact := slices.BinarySearchFunc(spots, each.Place, comparePlace); isExact {
			p.Path = spots[at].path
		} else if at > 0 {
			p.Path = spots[at-1].path
		}
		if key, isMissing := strings.CutSuffix(p.Message, `" is missing; add it`); isMissing {
			p.Path, p.IsMissing = append(slices.Clip(p.Path), strings.TrimPrefix(key, `"`)), true
		}
		problems = append(problems, p)
	}
	return problems
}

func appendSpots(spots []spot, n *yamldoc.Node, path []string) []spot {
	spots = append(spots, spot{n.Place, path})
	for i, item := range n.Items {
		spots = appendSpots(spots, item, append(slices.Clip(path), strconv.Itoa(i)))
	}
	for _, e := range n.Entries {
		inner := append(slices.Clip(path), e.Key.Text)
		spots = appendSpots(append(spots, spot{e.Key.Place, inner}), e.Value, inner)
	}
	return spots
}
