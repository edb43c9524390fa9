package eventfile

import (
	"bufio"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirlab/weir/engine/diag"
)

// A mark is the set of decimal marks that something can be read with.
type mark uint8

const (
	point mark = 1 << iota
	comma
	either = point | comma
)

func numberForm(decimal, group string) *regexp.Regexp {
	grouped := `[1-9]\d{0,2}(?:` + group + `\d{3})+|[1-9]\d?(?:` + group + `\d\d)+` + group + `\d{3}`
	return regexp.MustCompile(`^[-+−]?(?:\d*|` + grouped + `)(?:` + decimal + `\d*)?(?:[eE][-+]?\d+)?$`)
}

var (
	withPoint = numberForm(`\.`, `[,'’ \x{a0}\x{202f}]`)
	withComma = numberForm(`,`, `[.'’ \x{a0}\x{202f}]`)
)

// marksOf returns the marks with which cell is a number.
func marksOf(cell string) (m mark) {
	if withPoint.MatchString(cell) {
		m |= point
	}
	if withComma.MatchString(cell) {
		m |= comma
	}
	return m
}

// isPlain spares the patterns a number that has one reading and no grouping.
func isPlain(cell string) bool {
	rest := strings.TrimLeftFunc(strings.TrimPrefix(cell, "-"), isDigit)
	return rest == "" || (rest[0] == '.' || rest[0] == ',') && len(rest) != len(".000") && strings.TrimLeftFunc(rest[1:], isDigit) == ""
}

func isDigit(char rune) bool { return '0' <= char && char <= '9' }

// plainNumber drops a number's grouping and makes its decimal mark a point.
// What is no number is returned as it is, for the parser to refuse.
func (t *table) plainNumber(cell string, column int) (string, error) {
	if isPlain(cell) {
		return strings.Replace(cell, ",", ".", 1), nil
	}
	m := marksOf(cell)
	if m == either && strings.ContainsAny(cell, ".,") {
		m = t.marks()[column]
		if m == 0 && t.delimiter == ',' && !strings.Contains(cell, ",") {
			m = point
		}
		if m == 0 || m == either {
			return "", fmt.Errorf("%s is ambiguous, and no other number tells whether its mark is for decimals or thousands; write it like 1234 or 1.2340", diag.Quote(cell))
		}
	}
	if m == 0 {
		return cell, nil
	}
	return strings.Map(func(char rune) rune {
		switch {
		case char == '−':
			return '-'
		case char == '.' && m == point, char == ',' && m == comma:
			return '.'
		case strings.ContainsRune("0123456789+-eE", char):
			return char
		default:
			return -1
		}
	}, cell), nil
}

// findMarks returns for each column the marks that its unambiguous numbers use,
// or if it has none, those of the whole file.
func (h header) findMarks(text *bufio.Reader) []mark {
	marks := make([]mark, len(h.columns))
	var inFile mark
	rows := h.rowsBelow(text)
	// An error is reported when the rows get to it.
	for cells, _, err := rows.next(); err == nil; cells, _, err = rows.next() {
		for i, cell := range cells[:min(len(cells), len(marks))] {
			if field := h.columns[i].field; field == nil || !field.Type.Kind.IsNumber() || !strings.ContainsAny(cell.text, ".,") {
				continue
			}
			if m := marksOf(cell.text); m != either {
				marks[i] |= m
				inFile |= m
			}
		}
	}
	for i := range marks {
		marks[i] = cmp.Or(marks[i], inFile)
	}
	return marks
}
