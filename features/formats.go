package features

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/features/internal/report"
)

var formatNames = []string{"pretty", "progress", "junit", "cucumber", "html"}

type format struct{ name, file string }

func parseFormats(written []string) ([]format, error) {
	var formats []format
	taken := func(file string) bool {
		return slices.ContainsFunc(formats, func(f format) bool { return f.file == file })
	}
	for _, text := range written {
		name, file, _ := strings.Cut(text, ":")
		switch {
		case !slices.Contains(formatNames, name):
			return nil, fmt.Errorf("there is no format %s%s", diag.Quote(name), diag.Suggest(name, formatNames))
		case taken(file):
			return nil, fmt.Errorf("two formats would write to %s; give each its own file, as in junit:report.xml", cmp.Or(file, "the output"))
		}
		formats = append(formats, format{name, file})
	}
	if !taken("") {
		formats = append(formats, format{name: "pretty"})
	}
	return formats, nil
}

// PrintsText reports whether Output is for people, so that more may be written there.
func (o Options) PrintsText() bool {
	formats, _ := parseFormats(o.Formats) // A run reports the error.
	return slices.Contains(formats, format{name: "pretty"}) || slices.Contains(formats, format{name: "progress"})
}

// outputs are the open reports of a run.
type outputs struct {
	reporters []report.Reporter
	// cucumber takes the one format that godog writes. It goes through json, since
	// godog would not report a failed write.
	cucumber []io.Writer
	json     bytes.Buffer
	files    []*os.File
	// needsMoments is set if some report shows timelines.
	needsMoments bool
}

func (o *outputs) open(f format, out io.Writer, color bool) error {
	if f.file != "" {
		if err := os.MkdirAll(filepath.Dir(f.file), 0o777); err != nil {
			return fmt.Errorf("cannot write the %s report: %w", f.name, err)
		}
		file, err := os.Create(f.file)
		if err != nil {
			return fmt.Errorf("cannot write the %s report: %w", f.name, err)
		}
		o.files, out, color = append(o.files, file), file, false
	}
	switch f.name {
	case "pretty":
		o.reporters = append(o.reporters, report.Pretty(out, color))
	case "progress":
		o.reporters = append(o.reporters, report.Progress(out, color))
	case "junit":
		o.reporters = append(o.reporters, report.JUnit(out))
	case "html":
		o.reporters, o.needsMoments = append(o.reporters, report.HTML(out)), true
	default:
		o.cucumber = append(o.cucumber, out)
	}
	return nil
}

func (o *outputs) close() (err error) {
	for _, out := range o.cucumber {
		if _, failed := io.WriteString(out, cmp.Or(o.json.String(), "[]\n")); failed != nil {
			err = fmt.Errorf("writing the report: %w", failed)
		}
	}
	for _, file := range o.files {
		err = errors.Join(err, file.Close())
	}
	return err
}
