package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/cmd/weir/internal/console"
	"github.com/weirlab/weir/cmd/weir/internal/guard"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/preprod"
	"github.com/weirlab/weir/features/telco"
)

const defaultUpAddress = "127.0.0.1:8480"

type upFlags struct {
	preprod.Options
	web     webFlags
	docker  dockerFlags
	verbose bool
}

func upCommand() *cobra.Command {
	var up upFlags
	cmd := &cobra.Command{
		Use:   "up [folder]",
		Short: "Run a whole platform with generated traffic, fakes and the console",
		Long: `Runs Kafka, a schema registry, the engine, traffic generators, fakes and the console,
until it is interrupted. It submits the project's triggers, and again when their files
change. It calls no real webhook or service. Outside a project it runs the telco example.`,
		Example: `  weir up
  weir up shop --data shop/.weir/up --no-traffic
  weir up --containers --without opensearch`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := up.run(cmd, args); cmd.Context().Err() == nil || !errors.Is(err, cmd.Context().Err()) {
				return withDockerRemedy(err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	up.web.addTo(cmd, defaultUpAddress)
	flags.StringVar(&up.DataDir, "data", "", "a `folder` that keeps topics, schemas and state for the next start")
	flags.StringVar(&up.Inbox, "inbox", "", "the `folder` to watch for CSV and JSON Lines files (default: one in the data folder)")
	flags.IntVar(&up.KafkaPort, "kafka-port", 0, "the broker's `port` on loopback (default: a free one)")
	flags.IntVar(&up.RegistryPort, "registry-port", 0, "the schema registry's `port` on loopback (default: a free one)")
	flags.Uint64Var(&up.Seed, "seed", 1, "the seed of the generated traffic")
	flags.BoolVar(&up.NoTraffic, "no-traffic", false, "generate only the pings that move the watermarks")
	flags.DurationVar(&up.Retention, "retention", preprod.DefaultRetention, "how long the embedded broker keeps events that the engine has read")
	flags.BoolVarP(&up.verbose, "verbose", "v", false, "print all of the engine's log, and not only its errors and traces")
	up.docker.addFlags(flags, "run Kafka, InfluxDB, Grafana, OpenSearch and its Dashboards in Docker")
	flags.StringSliceVar(&up.docker.without, "without", nil, "with --containers, `parts` to leave out: kafka, influxdb, grafana, opensearch, opensearch-dashboards")
	return cmd
}

func (up *upFlags) run(cmd *cobra.Command, args []string) (err error) {
	if up.Containers, err = up.docker.options(cmd.ErrOrStderr()); err != nil {
		return err
	}
	site, err := up.web.open()
	if err != nil {
		return err
	}
	defer site.Close()
	dir := folderArgument(args)
	if _, isProject := project.Find(dir); !isProject && len(args) == 0 {
		if dir, err = os.MkdirTemp("", "weir-telco-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := os.CopyFS(dir, telco.Files); err != nil {
			return err
		}
		cmd.PrintErrln("There is no weir.yaml here, so this is the telco example; `weir init` starts a project.")
	}
	if up.Project, _, err = loadProject(dir); err != nil {
		return err
	}
	if up.Logs, up.Notices = (quietLog{cmd.ErrOrStderr()}), cmd.ErrOrStderr(); up.verbose {
		up.Logs = cmd.ErrOrStderr()
	}
	// Libraries write to the standard log.
	slog.SetDefault(slog.New(slog.NewJSONHandler(up.Logs, nil)))
	env, err := preprod.Start(cmd.Context(), up.Options)
	if err != nil {
		return err
	}
	return errors.Join(serveEnvironment(cmd, site, env), env.Close())
}

func serveEnvironment(cmd *cobra.Command, site *guard.Site, env *preprod.Environment) error {
	pages, err := console.ForPreprod(env)
	if err != nil {
		return err
	}
	defer pages.Close()
	mux := http.NewServeMux()
	env.Mount(mux)
	pages.Mount(mux)
	site.Serve(mux)
	if err := printAddresses(cmd.OutOrStdout(), site.URL(), env); err != nil {
		return err
	}
	return env.Wait(cmd.Context())
}

func printAddresses(out io.Writer, url string, env *preprod.Environment) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%s is up; Ctrl-C stops it.\n\n  Console\t%s\n", env.Project.Name, url)
	for _, address := range env.Addresses {
		fmt.Fprintf(table, "  %s\t%s\n", address.Name, address.URL)
	}
	if env.Servers.InfluxDB.URL != "" {
		fmt.Fprintf(table, "  Login\tadmin, with the password %s, made for this start\n", env.Servers.Password)
	}
	fmt.Fprintf(table, "  Ingest\t%[1]s/ingest/{source}\n  Sink\t%[1]s/sink\n  Inbox\t%[2]s\n  Project\t%[3]s\n\n", url, env.Inbox, env.Project.Dir)
	return table.Flush()
}

// quietLog passes on only a JSON log's errors, and the traces, which somebody asked for.
type quietLog struct{ io.Writer }

func (w quietLog) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(`,"level":"ERROR",`)) || bytes.Contains(line, []byte(`,"msg":"trace",`)) {
		return w.Writer.Write(line)
	}
	return len(line), nil
}
