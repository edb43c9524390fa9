package eventfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode"
)

var (
	errOpenQuote  = errors.New("a quote is not closed; put the whole cell in quotes, and double each quote inside it")
	errAfterQuote = errors.New("text follows a closing quote; put the whole cell in quotes, and double each quote inside it")
)

// A cell is one value of a CSV row.
type cell struct {
	// text has no spaces around it.
	text     string
	isQuoted bool
	// quoted is all that stood between the quotes.
	quoted string
}

// A splitter cuts CSV into rows of cells. encoding/csv cannot serve, as it does
// not tell which cells were quoted, and changes the line ends inside them.
type splitter struct {
	in        *bufio.Reader
	delimiter byte
	// line is the number of the last line that was read.
	line int
	// rest is what is left of that line, with its end.
	rest     string
	rowBytes int
	cells    []cell
	buffer   []byte
}

// next returns the cells of a row, which are valid until the next call, and the
// line that it starts on. With an error, they are the cells before the fault.
func (s *splitter) next() (cells []cell, line int, err error) {
	s.cells, s.rowBytes, line = s.cells[:0], 0, s.line+1
	err = s.readLine()
	for hasMore := true; hasMore && err == nil; {
		var c cell
		c, err = s.readCell()
		if err == nil {
			s.cells = append(s.cells, c)
		}
		hasMore = s.rest != ""
		if hasMore {
			s.rest = s.rest[1:]
		}
	}
	return s.cells, line, err
}

// readCell leaves rest at the next delimiter, or empty at the end of the row.
func (s *splitter) readCell() (cell, error) {
	whole := s.rest
	text := s.upToDelimiter()
	// Joined files have a byte order mark in the middle.
	start := strings.TrimLeftFunc(text, func(char rune) bool { return unicode.IsSpace(char) || char == '\ufeff' })
	if !strings.HasPrefix(start, `"`) {
		return cell{text: strings.TrimSpace(text)}, nil
	}
	s.rest = whole[len(text)-len(start)+1:]
	quoted, err := s.readQuoted()
	if err == nil && strings.TrimSpace(s.upToDelimiter()) != "" {
		err = errAfterQuote
	}
	return cell{text: strings.TrimSpace(quoted), isQuoted: true, quoted: quoted}, err
}

func (s *splitter) upToDelimiter() string {
	end := strings.IndexByte(s.rest, s.delimiter)
	if end < 0 {
		end = len(s.rest)
	}
	text := s.rest[:end]
	s.rest = s.rest[end:]
	return text
}

// readQuoted reads from behind an opening quote to behind the closing one.
func (s *splitter) readQuoted() (string, error) {
	var text strings.Builder
	for {
		part, rest, hasQuote := strings.Cut(s.rest, `"`)
		s.rest = rest
		isClosed := hasQuote && !strings.HasPrefix(rest, `"`)
		if isClosed && text.Len() == 0 {
			return part, nil
		}
		text.WriteString(part)
		if isClosed {
			return text.String(), nil
		}
		if hasQuote {
			text.WriteByte('"')
			s.rest = rest[1:]
			continue
		}
		err := s.readLine()
		if errors.Is(err, io.EOF) {
			return "", errOpenQuote
		}
		if err != nil {
			return "", err
		}
	}
}

// readLine sets rest to the next line. A lone "\r" ends one too, as in the files
// of old Mac spreadsheets.
func (s *splitter) readLine() error {
	s.buffer = s.buffer[:0]
	for !s.holdsWholeLine() {
		_, err := s.in.Peek(1)
		if err == io.EOF && len(s.buffer) > 0 {
			break
		}
		if err != nil {
			return err
		}
		ahead, _ := s.in.Peek(s.in.Buffered())
		end := bytes.IndexAny(ahead, "\r\n")
		if end >= 0 {
			ahead = ahead[:end+1]
		}
		s.buffer = append(s.buffer, ahead...)
		// Bytes that are buffered can be discarded.
		_, _ = s.in.Discard(len(ahead))
		s.rowBytes += len(ahead)
		if s.rowBytes > MaxRowBytes {
			return errLongRow
		}
	}
	s.line++
	s.rest = string(s.buffer)
	return nil
}

func (s *splitter) holdsWholeLine() bool {
	if !bytes.HasSuffix(s.buffer, []byte("\r")) {
		return bytes.HasSuffix(s.buffer, []byte("\n"))
	}
	// An error comes again with the next line.
	next, _ := s.in.Peek(1)
	return string(next) != "\n"
}
