package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// A progress shows how far long work has come: on a terminal in one line that
// changes, and in a log now and then.
type progress struct {
	out        io.Writer
	isTerminal bool
	shownAt    time.Time
	isShown    bool
}

func newProgress(out io.Writer) *progress {
	file, isFile := out.(*os.File)
	return &progress{out: out, isTerminal: isFile && term.IsTerminal(int(file.Fd())), shownAt: time.Now()}
}

func (p *progress) show(stage string, done, total int64) {
	pause, end := 2*time.Second, "\n"
	if p.isTerminal {
		pause, end = 200*time.Millisecond, ""
	}
	if time.Since(p.shownAt) < pause {
		return
	}
	line := fmt.Sprintf("%s: %d records", stage, done)
	if total > 0 {
		line += fmt.Sprintf(" of %d (%d%%)", total, 100*done/total)
	}
	p.clear()
	fmt.Fprint(p.out, line, end)
	p.shownAt, p.isShown = time.Now(), p.isTerminal
}

// clear takes the line away, before other output.
func (p *progress) clear() {
	if p.isShown {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
	p.isShown = false
}
