package script

import (
	"slices"
	"strings"

	messages "github.com/cucumber/messages/go/v34"
)

// longestLine is below the 64 KiB at which godog's parser panics.
const longestLine = 60_000

// excerpt returns the file without the dropped pickles. Their lines are left
// empty, so that godog's reports give the lines of the real file.
func (d *document) excerpt(kept, dropped []*messages.Pickle) []byte {
	lines := slices.Clone(d.lines)
	inUse := map[string]bool{}
	for _, pickle := range kept {
		inUse[pickle.AstNodeIds[0]] = true
	}
	for _, pickle := range dropped {
		if id := pickle.AstNodeIds[0]; inUse[id] {
			lines[pickle.Location.Line-1] = ""
		} else {
			first, end := d.extent(d.scenarios[id])
			clear(lines[first-1 : end-1])
		}
	}
	for i, line := range lines {
		if len(line) > longestLine {
			lines[i] = shorten(line)
		}
	}
	return []byte(strings.Join(lines, "\n"))
}

// shorten cuts a line without changing what it is to the parser: a table's row
// keeps its number of cells.
func shorten(line string) string {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "|") {
		return strings.ToValidUTF8(line[:min(len(line), longestLine/2)], "")
	}
	bars := strings.Count(strings.NewReplacer(`\\`, "", `\|`, "").Replace(line), "|")
	return strings.Repeat("|", min(bars, longestLine))
}
