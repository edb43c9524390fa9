// Weir tests event-time triggers with Gherkin scenarios, and runs them on Kafka.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	_ "time/tzdata" // A project's time zone must not depend on the machine.

	"github.com/spf13/cobra"
)

// errFailed ends the program with status 1: a scenario or a check failed, and
// the command has said how. Any other error is a wrong call or project.
var errFailed = errors.New("failed")

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "weir",
		Short: "Test event-time triggers with Gherkin scenarios, and run them on Kafka",
		Long: `Weir tests event-time triggers with Gherkin scenarios, and runs them on Kafka.

Exit status: 0 success, 1 a scenario or a check failed, 2 the call or the project is wrong.`,
		Example:       "  weir init shop\n  cd shop\n  weir test",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(withUsage)
	root.AddCommand(
		initCommand(),
		checkCommand(),
		testCommand(),
		stepsCommand(),
		upCommand(),
		generateCommand(),
		runCommand(),
		triggerCommand(),
		acceptCommand(),
		resumeCommand(),
		auditCommand(),
		traceCommand(),
		replayCommand(),
		grafanaCommand(),
		schemaCommand(),
		versionCommand(),
	)
	addCompletions(root)
	eachCommand(root, borrowExamples)
	eachCommand(root, explainArguments)
	return root
}

func withUsage(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s; see `%s --help`", err, cmd.UseLine(), cmd.CommandPath())
}

// explainArguments adds the usage to cobra's bare "accepts 1 arg(s)".
func explainArguments(cmd *cobra.Command) {
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(check(cmd, args), cmd.ValidateRequiredFlags()); err != nil {
			return withUsage(cmd, err)
		}
		return nil
	}
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	for _, each := range cmd.Commands() {
		eachCommand(each, visit)
	}
	visit(cmd)
}

// group returns a command that only holds others, and refuses a mistyped one.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// borrowExamples gives a command that only holds others the first example of each.
func borrowExamples(group *cobra.Command) {
	if group.Example != "" {
		return
	}
	var examples []string
	for _, cmd := range group.Commands() {
		first, _, _ := strings.Cut(cmd.Example, "\n")
		examples = append(examples, first)
	}
	group.Example = strings.Join(examples, "\n")
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(exitStatus(rootCommand().ExecuteContext(ctx)))
}

func exitStatus(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 1
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "interrupted")
		return 130
	default:
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
}
