package eventfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/weirlab/weir/engine/diag"
)

// tidyText returns r as UTF-8 lines that end in "\n" with no space before it.
func tidyText(r io.Reader) *bufio.Reader {
	lines := bufio.NewScanner(diag.Decoded(r))
	lines.Buffer(make([]byte, 64<<10), MaxRowBytes)
	lines.Split(splitLines)
	return bufio.NewReaderSize(&tidyReader{lines: lines}, sampleBytes)
}

// splitLines also ends a line at a lone "\r", as old Mac spreadsheets do.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && data[end] == '\r' && end+1 < len(data) && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

type tidyReader struct {
	lines   *bufio.Scanner
	pending bytes.Buffer
}

func (t *tidyReader) Read(p []byte) (int, error) {
	if t.pending.Len() == 0 && t.lines.Scan() {
		t.pending.Write(bytes.TrimRight(t.lines.Bytes(), " "))
		t.pending.WriteByte('\n')
	}
	if err := t.lines.Err(); t.pending.Len() == 0 && err != nil {
		if errors.Is(err, bufio.ErrTooLong) {
			err = errLongRow
		}
		return 0, err
	}
	return t.pending.Read(p)
}

// A rowLimit fails once too much is read for one row, which may span lines.
type rowLimit struct {
	io.Reader
	sinceRow int
}

func (l *rowLimit) Read(p []byte) (int, error) {
	if l.sinceRow > MaxRowBytes {
		return 0, errLongRow
	}
	n, err := l.Reader.Read(p[:min(len(p), sampleBytes)])
	l.sinceRow += n
	return n, err
}
