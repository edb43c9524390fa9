package diag

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NotUTF8 is the message for text in another encoding.
const NotUTF8 = "this is not UTF-8 text; save the file as UTF-8"

// Decoded returns r as UTF-8 without a byte order mark. UTF-16 needs its mark.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadText returns a text file as UTF-8 with "\n" line ends.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(Decoded(file))
	if err != nil {
		return "", err
	}
	text := lineEnds.Replace(string(data))
	line := 0
	for content := range strings.Lines(text) {
		if line++; !IsText(content) {
			return "", Problem{Place{File: path, Line: line}, NotUTF8}
		}
	}
	return text, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// IsText reports whether text is UTF-8. NUL gives away UTF-16 without its mark.
func IsText(text string) bool {
	return utf8.ValidString(text) && strings.IndexByte(text, 0) < 0
}

// PlaceIn returns the line and column of the byte at offset in text.
func PlaceIn(text string, offset int) Place {
	before := text[:min(max(offset, 0), len(text))]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return Place{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(before[lineStart:]) + 1}
}
