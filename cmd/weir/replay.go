package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features"
	"github.com/weirlab/weir/features/replay"
)

// A replayCall is one use of `weir replay`.
type replayCall struct {
	replayInput
	out, format, compare, story string
	late                        bool

	cmd       *cobra.Command
	recording *replay.Recording
	cast      replay.Cast
	// other and replaces are those of --compare.
	other    []trigger.File
	replaces map[string]string
}

func replayCommand() *cobra.Command {
	var c replayCall
	cmd := &cobra.Command{
		Use:   "replay [[source=]file | folder]...",
		Short: "Run triggers over recorded traffic, and notify nobody",
		Long: `Runs triggers over CSV, JSON Lines or Avro files, in any order and of any size, or with
no file over a time range of the project's Kafka topics. It prints each trigger's funnel,
its notifications per hour and distinct recipients, and advice on lateness.

A file's name must start with that of its source or table, or else write source=file.
A file whose rows have a column @source, as "weir generate" writes, may hold several.`,
		Example: `  weir replay topups-march.csv accounts.jsonl --out notifications.csv
  weir replay topups=export.avro --compare drafts/frequent-topups.yaml
  weir replay --brokers localhost:9092 --from 2025-03-01 --until 2025-03-02 --late
  weir replay recordings/ --scenario 77010000001`,
		RunE: func(cmd *cobra.Command, args []string) error {
			c.cmd = cmd
			return c.run(cmd.Context(), args)
		},
	}
	flags := cmd.Flags()
	c.addFlags(flags)
	flags.StringVarP(&c.out, "out", "o", "", "write the notifications, the changes or the scenario to this `file`; - is the standard output")
	flags.StringVar(&c.format, "format", "", "of --out: jsonl or csv (default: csv for a .csv file)")
	flags.StringVar(&c.compare, "compare", "", "list who gains and who loses under this other `version`: a trigger's file or id, or a folder of triggers")
	flags.BoolVar(&c.late, "late", false, "take in the late events too, and list what they would have added")
	flags.StringVar(&c.story, "scenario", "", "write this `key`'s story as a .feature that passes")
	cmd.MarkFlagsMutuallyExclusive("compare", "late", "scenario")
	return cmd
}

func (c *replayCall) run(ctx context.Context, args []string) error {
	if err := c.prepare(args); err != nil {
		return err
	}
	progress := newProgress(c.cmd.ErrOrStderr())
	defer progress.clear()
	c.options.Progress = progress.show
	var err error
	if c.recording, err = c.record(ctx); err != nil {
		return err
	}
	defer c.release()
	defer c.recording.Close()
	result, err := c.recording.Play(ctx, c.cast)
	if err != nil {
		return err
	}
	if progress.clear(); c.story != "" {
		return c.writeStory(ctx, result, progress)
	}
	if err := result.Report(c.reportOutput()); err != nil {
		return err
	}
	second, title := c.cast, "With "+c.compare
	switch {
	case c.compare != "":
		second.Triggers = c.other
	case c.late:
		second.Grace, title = result.LatestBy, fmt.Sprintf("With the late events (%d)", result.Late)
	default:
		return c.write(func(write func(replay.Row) error) error {
			return result.Each(func(n engine.Notification) error { return write(replay.Row{Notification: n}) })
		})
	}
	after, err := c.recording.Play(ctx, second)
	if progress.clear(); err != nil {
		return err
	}
	return c.write(func(write func(replay.Row) error) error {
		comparison, err := replay.Compare(result, after, c.replaces, write)
		if err != nil {
			return err
		}
		return comparison.Report(c.reportOutput(), title)
	})
}

// prepare finds every mistake that it can before the recording is read.
func (c *replayCall) prepare(args []string) (err error) {
	if err := c.load(args); err != nil {
		return err
	}
	if c.cast.Triggers = c.options.Triggers; c.compare != "" {
		if err := c.loadOther(); err != nil {
			return err
		}
		c.options.Triggers = slices.Concat(c.cast.Triggers, c.other)
	}
	if c.cast.Services, err = replay.ReadAnswers(c.options, c.answers); err != nil {
		return err
	}
	if c.format == "" && strings.EqualFold(filepath.Ext(c.out), ".csv") {
		c.format = "csv"
	}
	if formats := []string{"jsonl", "csv"}; c.format != "" && !slices.Contains(formats, c.format) {
		return fmt.Errorf("there is no format %s%s", diag.Quote(c.format), diag.Suggest(c.format, formats))
	}
	if c.story != "" && c.out == "" {
		c.out = filepath.Join(c.options.Project.Dir, features.DefaultPath, "story-"+unsafeInName.ReplaceAllString(c.story, "-")+".feature")
	}
	existing, missing := os.Stat(c.out)
	if missing == nil && c.story != "" {
		return fmt.Errorf("%s is there already; remove it, or name another file with --out", c.out)
	}
	for _, file := range c.files {
		if info, _ := os.Stat(file.Path); os.SameFile(info, existing) {
			return fmt.Errorf("--out would overwrite the recording %s", file.Path)
		}
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN]+`)

// loadOther takes a folder as all the triggers. One trigger takes the place of
// that with its id, or of the only one, or else joins the others.
func (c *replayCall) loadOther() (err error) {
	own := c.cast.Triggers
	if c.other, err = findTriggers(c.options.Project, c.compare); err != nil || isFolder(c.compare) {
		return err
	}
	id := c.other[0].Program.ID
	if len(own) == 1 {
		c.replaces = map[string]string{id: own[0].Program.ID}
		return nil
	}
	c.other = append(c.other, slices.DeleteFunc(slices.Clone(own), func(f trigger.File) bool { return f.Program.ID == id })...)
	return nil
}

func (c *replayCall) reportOutput() io.Writer {
	if c.out == "-" {
		return c.cmd.ErrOrStderr()
	}
	return c.cmd.OutOrStdout()
}

// toOut gives fill the file of --out.
func (c *replayCall) toOut(fill func(io.Writer) error) error {
	switch c.out {
	case "":
		return fill(io.Discard)
	case "-":
		return fill(c.cmd.OutOrStdout())
	}
	if err := os.MkdirAll(filepath.Dir(c.out), 0o777); err != nil {
		return err
	}
	file, err := os.Create(c.out)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

func (c *replayCall) write(rows func(write func(replay.Row) error) error) error {
	isComparison := c.compare != "" || c.late
	if c.out == "" && !isComparison {
		return nil
	}
	return c.toOut(func(file io.Writer) error {
		out := replay.JSONLines(file)
		if c.format == "csv" {
			out = replay.CSV(file, c.options.Triggers, isComparison)
		}
		return errors.Join(rows(out.Write), out.Flush())
	})
}

func (c *replayCall) writeStory(ctx context.Context, whole *replay.Result, progress *progress) error {
	text, isSame, err := c.recording.Story(ctx, c.story, c.cast, whole)
	if progress.clear(); err != nil {
		return err
	}
	if !isSame {
		c.cmd.PrintErrf("note: among all the traffic, %s gets other notifications than in this story alone; other keys' events matter, as to a shared limit\n", diag.Quote(c.story))
	}
	err = c.toOut(func(file io.Writer) error {
		_, err := io.WriteString(file, text)
		return err
	})
	if err != nil || c.out == "-" {
		return err
	}
	if !isInProject(c.out, c.options.Project) {
		c.cmd.PrintErrf("wrote %s; move it into the project to run it\n", c.out)
		return nil
	}
	fmt.Fprintf(c.cmd.OutOrStdout(), "wrote %s\n\n", c.out)
	return runScenarios(c.cmd, features.Options{Paths: []string{c.out}, Output: c.cmd.OutOrStdout(), Color: wantsColor()}, mutation{})
}

func isInProject(path string, p *project.Project) bool {
	root, _ := project.Find(filepath.Dir(path))
	found, _ := os.Stat(root)
	own, _ := os.Stat(p.Dir)
	return os.SameFile(found, own)
}
