package diag

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that word is most likely a slip for.
func Nearest(word string, known []string) (string, bool) {
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	// Two edits cover swapped letters, but would turn any short word into any other.
	allowed := max(min(2, length/2), length/3)
	nearest, found := "", false
	for _, candidate := range known {
		if gap := length - utf8.RuneCountInString(candidate); max(gap, -gap) > allowed {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance <= allowed {
			nearest, found, allowed = candidate, true, distance-1
		}
	}
	return nearest, found
}

// Suggest returns the end of a message about an unknown word: the nearest
// known one, or else the choices.
func Suggest(word string, known []string) string {
	const listed = 20
	if nearest, ok := Nearest(word, known); ok {
		return "; did you mean " + strconv.Quote(nearest) + "?"
	}
	if len(known) == 0 {
		return ""
	}
	if len(known) > listed {
		known = slices.Concat(known[:listed], []string{"..."})
	}
	return "; use one of " + strings.Join(known, ", ")
}

// Quote returns a user's text in quotes for a message, cut short if it is long.
func Quote(text string) string {
	const shown = 60
	return strconv.Quote(Shortened(text, shown))
}

// Shortened cuts a text that has more than some bytes, and marks the cut.
func Shortened(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
