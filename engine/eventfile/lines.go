package eventfile

import (
	"bytes"
	"errors"
	"io"
)

// A lineCounter tells the line of an offset in what was read through it. The
// offsets asked for must not go back.
type lineCounter struct {
	io.Reader
	offset int64
	passed int
	// ahead holds what has come from offset on. Its last unread bytes are still to be given out.
	ahead  bytes.Buffer
	unread int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.unread > 0 {
		n := copy(p, c.ahead.Bytes()[c.ahead.Len()-c.unread:])
		c.unread -= n
		return n, nil
	}
	n, err := c.Reader.Read(p)
	c.ahead.Write(p[:n])
	return n, err
}

func (c *lineCounter) lineAt(offset int64) int {
	skipped := c.ahead.Next(int(max(offset-c.offset, 0)))
	c.offset += int64(len(skipped))
	c.passed += bytes.Count(skipped, []byte{'\n'})
	return c.passed + 1
}

// skipLine passes over the first line with any text from an offset on, if this is
// JSON Lines: the next line starts with a brace, or there is none. It returns that
// line's number, or 0. Reading then starts over behind it, at offset 0.
func (c *lineCounter) skipLine(offset int64) (line int) {
	c.lineAt(offset)
	for isWhole := false; ; {
		text := bytes.TrimLeft(c.ahead.Bytes(), " \t\r\n")
		_, rest, _ := bytes.Cut(text, []byte{'\n'})
		if next := bytes.TrimLeft(rest, "\r\n"); len(next) > 0 && next[0] != '{' {
			return 0
		} else if len(next) > 0 || isWhole {
			line = c.lineAt(c.offset + int64(c.ahead.Len()-len(text)))
			c.lineAt(c.offset + int64(len(text)-len(rest)))
			c.offset, c.unread = 0, len(rest)
			return line
		}
		_, err := io.CopyN(&c.ahead, c.Reader, sampleBytes)
		if isWhole = errors.Is(err, io.EOF); err != nil && !isWhole {
			return 0
		}
	}
}
