package script

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine/diag"
)

// A selection is a file, and the lines in it that were asked for.
type selection struct {
	path  string
	whole bool
	lines []int
}

var withLines = regexp.MustCompile(`^(.+?)((?::\d{1,9})+)$`)

// SplitLines takes "a.feature:3:20" apart.
func SplitLines(address string) (path string, lines []int) {
	match := withLines.FindStringSubmatch(address)
	if match == nil {
		return address, nil
	}
	for digits := range strings.SplitSeq(match[2][1:], ":") {
		line, _ := strconv.Atoi(digits)
		lines = append(lines, line)
	}
	return match[1], lines
}

// Load reads the features at paths, each a folder, a file or file:line, and
// returns those with a scenario that the tag expression selects.
func Load(paths []string, tags string) ([]*Feature, error) {
	wanted, err := parseTags(tags)
	if err != nil {
		return nil, err
	}
	selections, problems := find(paths)
	features, errs := make([]*Feature, len(selections)), make([]error, len(selections))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, each := range selections {
		group.Go(func() error {
			features[i], errs[i] = read(each, wanted)
			return nil
		})
	}
	_ = group.Wait()
	for i, err := range errs {
		problems.Include(diag.Place{File: selections[i].path}, err)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(features, func(f *Feature) bool { return len(f.Scenarios) == 0 }), nil
}

// find lists each file once, however often it is named.
func find(paths []string) (selections []*selection, problems diag.Problems) {
	known := map[string]*selection{}
	add := func(path string, lines []int) {
		if known[path] == nil {
			known[path] = &selection{path: path}
			selections = append(selections, known[path])
		}
		known[path].whole = known[path].whole || lines == nil
		known[path].lines = append(known[path].lines, lines...)
	}
	for _, address := range paths {
		path, lines := SplitLines(address)
		path = filepath.Clean(path)
		place := diag.Place{File: path}
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			problems.Add(place, "no such file or folder; name a .feature file or a folder of them, or start a project with `weir init`")
		case err != nil:
			problems.Include(place, err)
		case !info.IsDir():
			add(path, lines)
		case lines != nil:
			problems.Add(place, fmt.Sprintf("a folder has no line %d; name a file in it", lines[0]))
		default:
			problems.Include(place, walk(path, func(file string) { add(file, nil) }))
		}
	}
	return selections, problems
}

// walk visits the feature files below root. Names that start with a dot belong
// to editors and version control.
func walk(root string, visit func(path string)) error {
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && hidden {
			return fs.SkipDir
		}
		if !entry.IsDir() && !hidden && strings.EqualFold(filepath.Ext(path), ".feature") {
			visit(filepath.Join(root, path))
		}
		return nil
	})
}
