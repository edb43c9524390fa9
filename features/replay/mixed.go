package replay

import (
	"fmt"
	"os"
	"slices"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
)

// SplitFile returns a File for each input that the rows of path name in their
// "@source", or none if its first row names no source.
func SplitFile(p *project.Project, path string) (files []File, err error) {
	// A pipe can be read only once.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	var unknown error
	note := func(source string) (stops bool) {
		if source == "" {
			return true
		}
		in, err := p.FindInput(source)
		if file := (File{Input: in, Path: path, IsShared: true}); err == nil && !slices.Contains(files, file) {
			files = append(files, file)
		}
		unknown = err
		return err != nil
	}
	// A CSV file's header is found by its fields, which may be those of any input.
	for _, in := range p.Inputs {
		for row, err := range eventfile.Read(path, in.Schema, p.Zone, eventfile.Where(note)) {
			switch {
			case unknown != nil:
				return nil, diag.Problem{Place: row.Place, Message: fmt.Sprintf("%s: %v", eventfile.SourceColumn, unknown)}
			case len(files) > 0 && row.Place.File == "":
				return nil, err
			case len(files) > 0:
				return nil, diag.Problem{Place: row.Place, Message: fmt.Sprintf("this row has no %s, as those above it do; name its source", eventfile.SourceColumn)}
			}
			break
		}
		if len(files) > 0 {
			break
		}
	}
	return files, nil
}
