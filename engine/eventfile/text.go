package eventfile

import (
	"bufio"
	"bytes"
	"io"

	"github.com/weirlab/weir/engine/diag"
)

func decodedText(r io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(diag.Decoded(r), sampleBytes)
}

// A tidyReader gives JSON as lines that end in "\n" with no space before it.
type tidyReader struct {
	in *bufio.Reader
	// spaces are held back until it is known that they do not end a line.
	spaces  int
	afterCR bool
}

// Read also ends a line at a lone "\r".
func (t *tidyReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if t.spaces == 0 && !t.afterCR {
			if n += t.copyTidy(p[n:]); n == len(p) {
				break
			}
		}
		char, err := t.in.ReadByte()
		switch {
		case err != nil:
			return n, err
		case char == '\n' && t.afterCR:
		case char == '\n' || char == '\r':
			p[n], t.spaces, n = '\n', 0, n+1
		case char == ' ':
			t.spaces++
		case t.spaces > 0:
			p[n], t.spaces, n = ' ', t.spaces-1, n+1
			// A byte that was just read can be unread.
			_ = t.in.UnreadByte()
		default:
			p[n], n = char, n+1
		}
		t.afterCR = char == '\r'
	}
	return n, nil
}

// searchBytes bounds the search ahead, which starts anew at every line that changes.
const searchBytes = 4096

// copyTidy copies buffered bytes, up to the first that may need a change.
func (t *tidyReader) copyTidy(p []byte) int {
	text, _ := t.in.Peek(min(len(p), t.in.Buffered(), searchBytes))
	text, _, _ = bytes.Cut(text, []byte("\r"))
	text, _, _ = bytes.Cut(text, []byte(" \n"))
	n, _ := t.in.Discard(copy(p, bytes.TrimRight(text, " ")))
	return n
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
