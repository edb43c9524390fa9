package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
)

const telcoDir = "../../features/telco"

// A runningUp is `weir up` in this process, until the test ends.
type runningUp struct {
	// addresses holds what it printed, by name.
	addresses map[string]string
	stop      func() error
}

func startUp(tb testing.TB, args ...string) *runningUp {
	tb.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	printed, out := io.Pipe()
	root := rootCommand()
	root.SetArgs(append([]string{"up", "--listen", "127.0.0.1:0"}, args...))
	root.SetOut(out)
	root.SetErr(tb.Output())
	ended := make(chan error, 1)
	go func() {
		ended <- root.ExecuteContext(ctx)
		out.Close()
	}()
	up := &runningUp{addresses: map[string]string{}, stop: sync.OnceValue(func() error {
		cancel()
		return <-ended
	})}
	tb.Cleanup(func() {
		if err := up.stop(); err != nil {
			tb.Errorf("weir up: %v", err)
		}
	})
	for lines := bufio.NewScanner(printed); up.addresses["Project"] == ""; {
		if !lines.Scan() {
			tb.Fatal("weir up ended before it was ready")
		}
		name, address, _ := strings.Cut(strings.TrimSpace(lines.Text()), " ")
		up.addresses[name] = strings.TrimSpace(address)
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	return up
}

func (up *runningUp) call(tb testing.TB, method, path, body string) (status int, answer string) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, up.addresses["Console"]+path, strings.NewReader(body))
	if err != nil {
		tb.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		tb.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		tb.Fatal(err)
	}
	return response.StatusCode, string(content)
}

// execute runs a command in this process, and returns all that it printed.
func execute(tb testing.TB, args ...string) (string, error) {
	var out strings.Builder
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(tb.Context())
	return out.String(), err
}
