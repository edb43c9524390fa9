package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWatchRunsAgainWhenATriggerChanges(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("starter")); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	reader, writer := io.Pipe()
	root := rootCommand()
	root.SetOut(writer)
	root.SetErr(writer)
	root.SetArgs([]string{"test", "--watch", filepath.Join(dir, "features")})
	go func() { writer.CloseWithError(root.ExecuteContext(ctx)) }()

	lines := bufio.NewScanner(reader)
	expectRound := func(want string) {
		t.Helper()
		var round strings.Builder
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "Watching") {
			round.WriteString(lines.Text() + "\n")
		}
		if !strings.Contains(round.String(), want) {
			t.Fatalf("want %q in\n%s", want, &round)
		}
	}
	save := func(text string) { write(t, filepath.Join(dir, "triggers", "unpaid-order.yaml"), text) }
	expectRound("(3 passed)")
	save("id: unpaid-order\nsource: ordres\nnotify: {channel: email}\n")
	expectRound(`did you mean "orders"?`)
	save("id: unpaid-order\nsource: orders\nnotify: {channel: email}\n")
	expectRound("(1 passed, 2 failed)")
	stop()
	if _, err := io.Copy(io.Discard, reader); err != nil {
		t.Errorf("an interrupt gave %v", err)
	}
}
