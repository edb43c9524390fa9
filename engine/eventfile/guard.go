package eventfile

import (
	"regexp"
	"strings"
)

// guardedText matches the two ways to keep a spreadsheet from taking text for a
// number or a formula. Some spreadsheets drop leading spaces before they look.
var guardedText = regexp.MustCompile(`(?s)^(?:="([^"]*)"|'([' \n]*[-+=@\t\r].*))$`)

// guardInQuotes is Weir's own guard for a cell that needs quotes, where an
// apostrophe alone would be read as part of the text. U+2060 does not show.
const guardInQuotes = "'\u2060"

// GuardCell keeps a spreadsheet from taking a text for a formula. Read undoes it.
func GuardCell(text string) string {
	isFormula := strings.IndexAny(strings.TrimLeft(text, "' \n"), "-+=@\t\r") == 0
	switch {
	case isFormula && strings.ContainsAny(text, ",\"\r\n"), strings.HasPrefix(text, guardInQuotes):
		return guardInQuotes + text
	case isFormula:
		return "'" + text
	default:
		return text
	}
}

// unguarded takes any guard off a cell that is not a text in quotes.
func unguarded(text string) string {
	if !strings.HasPrefix(text, "=") && !strings.HasPrefix(text, "'") {
		return text
	}
	return strings.TrimPrefix(guardedText.ReplaceAllString(text, "$1$2"), guardInQuotes)
}
