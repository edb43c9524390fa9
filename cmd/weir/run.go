package main

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/weirlab/weir/cmd/weir/internal/console"
	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/daemon"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/live"
)

const defaultRunAddress = "127.0.0.1:8470"

// A byteSize is a flag such as "1GiB".
type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (b *byteSize) Type() string   { return "size" }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n < 64<<20 || n > 1<<60 {
		return errors.New("expected a size of at least 64MiB, such as 2GiB")
	}
	*b = byteSize(n)
	return nil
}

func runCommand() *cobra.Command {
	var (
		platform         platformFlags
		worker           kafka.Config
		web              webFlags
		acceptsScenarios bool
		memory, disk     = byteSize(1 << 30), byteSize(kafka.DefaultDiskBudget)
	)
	cmd := &cobra.Command{
		Use:   "run [folder]",
		Short: "Run one engine worker on Kafka",
		Long: `Runs one worker of a project's engine, until it is interrupted. Start more, here or
on other machines, and they share the work. It calls the real webhooks and services.
Triggers come from "weir trigger submit", and not from the project's folder.`,
		Example: `  weir run --brokers localhost:9092 --registry http://localhost:8081
  weir run /etc/weir --data /var/lib/weir --memory 4GiB`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := platform.load(folderArgument(args))
			if err != nil {
				return err
			}
			if worker.Interval < time.Millisecond || worker.Timeout < 4*worker.Interval {
				return errors.New("--checkpoint must be at least 1ms, and --timeout at least four times that")
			}
			folder, err := openFolder(worker.DataDir, p.Dir)
			if err != nil {
				return err
			}
			defer folder.Close()
			worker.DataDir, worker.Worker = folder.Dir, cmp.Or(worker.Worker, folder.Worker)
			worker.MemoryBudget, worker.DiskBudget = limitMemory(int64(memory)), int64(disk)
			return runWorker(cmd, p, worker, &web, acceptsScenarios)
		},
	}
	flags := cmd.Flags()
	platform.addFlags(flags)
	platform.addRegistryFlag(flags)
	web.addTo(cmd, defaultRunAddress)
	flags.StringVar(&worker.DataDir, "data", "", "the `folder` for state on disk (default: one under .weir in the project)")
	flags.StringVar(&worker.Worker, "worker", "", "a `name` that is unique and survives restarts (default: kept in the data folder)")
	flags.Var(&memory, "memory", "how much memory to use; more state goes to disk")
	flags.Var(&disk, "disk", "the state on disk at which sources that are ahead are paused")
	flags.DurationVar(&worker.Interval, "checkpoint", kafka.DefaultInterval, "the time between checkpoints")
	flags.DurationVar(&worker.Timeout, "timeout", kafka.DefaultTimeout, "how long a silent worker keeps its shards")
	flags.BoolVar(&acceptsScenarios, "accept-scenarios", false, "let weir test --on live write to this platform's sources and tables")
	return cmd
}

func runWorker(cmd *cobra.Command, p *project.Project, worker kafka.Config, web *webFlags, acceptsScenarios bool) error {
	site, err := web.open()
	if err != nil {
		return err
	}
	defer site.Close()
	var pages *console.Console
	feed := &live.Feed{Project: p.Name}
	worker.Committed = func(checkpoint engine.Checkpoint, status engine.Status) {
		pages.Committed(checkpoint, status)
		feed.Committed(checkpoint, status)
	}
	d, err := daemon.New(daemon.Config{Project: p, Worker: worker, Logs: cmd.ErrOrStderr()})
	if err != nil {
		return err
	}
	// Libraries write to the standard log, which must not break the JSON lines.
	slog.SetDefault(d.Monitor.Log.Logger)
	stopMetrics, err := web.serveMetrics(p, d.Monitor.Handler())
	if err != nil {
		return err
	}
	defer stopMetrics()
	if pages, err = console.ForWorker(p, worker.Worker, d); err != nil {
		return err
	}
	defer pages.Close()
	mux := http.NewServeMux()
	d.Mount(mux)
	if acceptsScenarios {
		feed.Mount(mux)
	} else {
		live.Refuse(mux)
	}
	pages.Mount(mux)
	site.Serve(mux)
	d.Monitor.Log.Info("worker started", "address", site.URL(), "data", worker.DataDir)
	return d.Run(cmd.Context())
}

func openFolder(dir, projectDir string) (*daemon.Folder, error) {
	if dir == "" {
		return daemon.OpenFreeFolder(filepath.Join(projectDir, ".weir"))
	}
	return daemon.OpenFolder(dir)
}

// limitMemory sets the collector up for a process of some size, and returns the
// share that state may take. State holds no pointers, so collecting often is cheap.
func limitMemory(total int64) (stateBudget int64) {
	tuneCollector(50, total/100*80)
	return total / 100 * 66
}
