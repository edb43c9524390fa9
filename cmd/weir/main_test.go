package main

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"weir": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": exitsWith},
	})
}

// exitsWith is the script command `status N program args...`.
func exitsWith(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("got the status %s, want %s", got, args[0])
	}
}

func TestEachCommandShowsAnExample(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %q has no example of it", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			checkCommandLine(t, cmd.CommandPath(), line)
		}
	})
}

func TestAMistypedSubcommandIsRefused(t *testing.T) {
	for _, name := range []string{"trigger", "trace", "grafana"} {
		root := rootCommand()
		root.SetArgs([]string{name, "sumbit"})
		if err := root.ExecuteContext(t.Context()); err == nil {
			t.Errorf("weir %s sumbit succeeded", name)
		}
	}
}
