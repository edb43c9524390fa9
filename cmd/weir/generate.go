package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/generators"
	"github.com/weirlab/weir/generators/traffic"
)

const (
	// A file gets these unless the flags say otherwise. The start is a scenario's.
	defaultFileEvents = 1000
	defaultFileStart  = "2025-01-06"
	// longestStream ends a count that the rhythm would never reach.
	longestStream = 3660 * calendar.Day
)

type generateFlags struct {
	platformFlags
	dir, out, rate, from, span, producer string
	count                                int64
	seed                                 uint64
}

func generateCommand() *cobra.Command {
	var g generateFlags
	cmd := &cobra.Command{
		Use:   "generate [source]...",
		Short: "Make up traffic, for a file or for Kafka",
		Long: `Makes up events for the sources and tables named, by default all, as their "traffic" in
weir.yaml says or else from their schemas. The same seed and start give the same events.

It writes JSON Lines to standard output, or to --out. With --brokers, or "--out kafka" for
those of weir.yaml, it writes as the clock reaches each event and pings every partition.`,
		Example: `  weir generate topups --count 5
  weir generate --for 1d --from 2025-03-01 --out day/
  weir generate calls --rate 5000/s --brokers localhost:9092 --registry http://localhost:8081`,
		RunE: g.run,
	}
	flags := cmd.Flags()
	g.addFlags(flags)
	g.addRegistryFlag(flags)
	flags.StringVar(&g.dir, "project", ".", "the project's `folder`")
	flags.StringVarP(&g.out, "out", "o", "", "a .jsonl or .csv `file`, a folder/ with a file for each source, or kafka")
	flags.Int64VarP(&g.count, "count", "n", 0, "stop after this many events (default for a file: 1000, unless --for is given)")
	flags.StringVar(&g.span, "for", "", "stop after this much event time, a `duration` such as 10m or 7d")
	flags.StringVar(&g.from, "from", "", "the `time` of the start, or now (default: now for Kafka, "+defaultFileStart+" for a file)")
	flags.StringVar(&g.rate, "rate", "", "the `rate` of each source, such as 500/s, instead of weir.yaml's")
	flags.Uint64Var(&g.seed, "seed", 1, "the seed of the random numbers")
	flags.StringVar(&g.producer, "producer", "weir-generate", "the `name` in the audit; give each one that runs at once its own")
	return cmd
}

func (g *generateFlags) run(cmd *cobra.Command, names []string) error {
	p, err := g.load(g.dir)
	if err != nil {
		return err
	}
	plan, err := traffic.Read(p)
	if err != nil {
		return err
	}
	isToKafka := g.out == "kafka" || len(g.brokers) > 0
	switch {
	case isToKafka && g.out != "" && g.out != "kafka":
		return errors.New("--out and --brokers both say where the events go; keep one")
	case g.count < 1 && cmd.Flags().Changed("count"):
		return errors.New("--count must be at least 1")
	case isToKafka:
		g.from = cmp.Or(g.from, "now")
	case g.span == "":
		g.count = cmp.Or(g.count, defaultFileEvents)
	}
	g.count = cmp.Or(g.count, engine.Forever)
	stream, end, err := g.start(plan, names)
	if err != nil {
		return err
	}
	var count int64
	if isToKafka {
		count, err = g.toKafka(cmd.Context(), p, stream, end)
	} else {
		count, err = g.toFile(cmd, stream, end)
	}
	if err == nil && (isToKafka || g.out != "") {
		cmd.PrintErrln("events written:", count)
	}
	return err
}

func (g *generateFlags) start(plan *traffic.Plan, names []string) (stream *traffic.Stream, end int64, err error) {
	p, start, span, rate := plan.Project, time.Now().UnixMilli(), longestStream, 0.0
	var problems []error
	note := func(flag string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("%s%w", flag, err))
		}
	}
	if g.from != "now" {
		start, err = calendar.ParseTime(cmp.Or(g.from, defaultFileStart), p.Zone)
		note("--from: ", err)
	}
	if g.span != "" {
		span, err = calendar.ParseDuration(g.span)
		note("--for: ", err)
	}
	if g.rate != "" {
		rate, err = traffic.ParseRate(g.rate)
		note("--rate: ", err)
	}
	var named []*project.Input
	for _, name := range names {
		in, err := p.FindInput(name)
		named = append(named, in)
		note("", err)
	}
	if stream = plan.Start(g.seed, start); len(named) > 0 {
		stream.Keep(named...)
	}
	for _, in := range stream.Inputs() {
		if g.rate != "" && (len(named) > 0 || !in.IsTable) {
			stream.SetRate(in, rate)
		}
	}
	return stream, start + span, errors.Join(problems...)
}

func (g *generateFlags) toKafka(ctx context.Context, p *project.Project, stream *traffic.Stream, end int64) (int64, error) {
	topics, err := generators.Connect(ctx, p)
	if err != nil {
		return 0, err
	}
	defer topics.Close()
	feeder, err := traffic.NewFeeder(stream, topics, g.producer)
	if err != nil {
		return 0, err
	}
	feeder.Limit, feeder.End = g.count, end
	err = feeder.Run(ctx)
	return feeder.Sent(), err
}

func (g *generateFlags) toFile(cmd *cobra.Command, stream *traffic.Stream, end int64) (count int64, err error) {
	const betweenLooks = 1 << 12
	if stream.IsIdle() && g.span == "" {
		return 0, errors.New("there is no traffic to write; give --rate, or a rate under \"traffic\" in weir.yaml")
	}
	files := eventFiles{writers: map[*project.Input]traffic.Writer{}}
	for err = files.open(g.out, cmd.OutOrStdout(), stream.Inputs()); err == nil && count < g.count; count++ {
		event := stream.Next(end)
		if event == nil {
			break
		}
		if err = files.writers[event.Input].Write(event); count%betweenLooks == 0 {
			err = cmp.Or(err, cmd.Context().Err())
		}
	}
	return count, cmp.Or(err, files.close())
}

// eventFiles are the open files that --out names.
type eventFiles struct {
	writers map[*project.Input]traffic.Writer
	files   []*os.File
}

func (e *eventFiles) open(path string, out io.Writer, inputs []*project.Input) (err error) {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case path == "" || path == "-":
	case os.IsPathSeparator(path[len(path)-1]):
		err = os.MkdirAll(path, 0o755)
		for i := 0; i < len(inputs) && err == nil; i++ {
			err = e.open(filepath.Join(path, inputs[i].Name+".jsonl"), nil, inputs[i:i+1])
		}
		return err
	case extension == ".csv" && len(inputs) > 1:
		return fmt.Errorf("a CSV file holds one source; name it, as in `weir generate %s --out %s`", inputs[0].Name, path)
	case !slices.Contains([]string{".csv", ".jsonl", ".ndjson"}, extension):
		return errors.New(`--out takes a file that ends in .jsonl or .csv, a folder that ends in "/", or "kafka"`)
	default:
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		if e.files, out = append(e.files, file), file; extension == ".csv" {
			e.writers[inputs[0]], err = traffic.NewCSVWriter(out, inputs[0])
			return err
		}
	}
	shared := traffic.NewJSONWriter(out, len(inputs) > 1)
	for _, in := range inputs {
		e.writers[in] = shared
	}
	return nil
}

func (e *eventFiles) close() (err error) {
	for _, w := range e.writers {
		err = cmp.Or(err, w.Flush())
	}
	for _, file := range e.files {
		err = cmp.Or(err, file.Close())
	}
	return err
}
