package eventfile

import (
	"regexp"
	"strings"
)

// guardedText matches the two ways to keep a spreadsheet from taking text for a
// number or a formula. Some spreadsheets drop leading spaces before they look.
var guardedText = regexp.MustCompile(`(?s)^(?:="([^"]*)"|'([' \n]*[-+=@\t\r].*))$`)

// GuardCell keeps a spreadsheet from taking a text for a formula. Read undoes it.
func GuardCell(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, "' \n"), "-+=@\t\r") == 0 {
		return "'" + text
	}
	return text
}
