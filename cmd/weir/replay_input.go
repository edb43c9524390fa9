package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features/replay"
)

var recordingExtensions = []string{".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".avro"}

// A replayInput is what `weir replay` reads: a project, triggers, and files or topics.
type replayInput struct {
	platform         platformFlags
	dir, from, until string
	triggers         []string
	answers          map[string]string
	skipsBadRows     bool

	options replay.Options
	files   []replay.File
	// schemas is nil until topics in Avro are read.
	schemas *registry.Client
}

func (r *replayInput) addFlags(flags *pflag.FlagSet) {
	r.platform.addFlags(flags)
	r.platform.addRegistryFlag(flags)
	flags.StringVar(&r.dir, "project", ".", "the project's `folder`")
	flags.StringArrayVar(&r.triggers, "trigger", nil, "replay only this trigger: an `id` or a file; repeatable")
	flags.StringVar(&r.from, "from", "", "leave out the events that arrived before this `time`")
	flags.StringVar(&r.until, "until", "", "leave out the events from this `time` on, and let time pass up to it")
	flags.StringToStringVar(&r.answers, "answers", nil, "a file with a service's answers, as `service=file`; repeatable")
	flags.Lookup("answers").DefValue = "" // The help would show "(default [])".
	flags.BoolVar(&r.skipsBadRows, "skip-bad-rows", false, "leave out the rows that are no events, instead of stopping")
}

func (r *replayInput) load(args []string) error {
	p, err := r.platform.load(r.dir)
	if err != nil {
		return err
	}
	r.options.Project = p
	var fromErr, untilErr error
	r.options.From, fromErr = parseBound("--from", r.from, p)
	r.options.Until, untilErr = parseBound("--until", r.until, p)
	problems := []error{fromErr, untilErr}
	for _, arg := range args {
		problems = append(problems, r.addFiles(arg))
	}
	switch o, isKafka := r.options, len(r.platform.brokers) > 0; {
	case o.From != nil && o.Until != nil && *o.From >= *o.Until:
		problems = append(problems, errors.New("--from must be before --until"))
	case len(args) > 0 && isKafka:
		problems = append(problems, errors.New("give either files or --brokers"))
	case len(args) == 0 && !isKafka && r.from == "" && r.until == "":
		problems = append(problems, errors.New("name the files to replay, or for Kafka give --brokers, --from or --until; see `weir replay --help`"))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	return r.loadTriggers()
}

func parseBound(flag, text string, p *project.Project) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	t, err := calendar.ParseTime(text, p.Zone)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return &t, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// addFiles adds a file or a folder of them, which may have "source=" in front.
func (r *replayInput) addFiles(arg string) error {
	p, paths := r.options.Project, []string{arg}
	var named *project.Input
	if _, err := os.Stat(arg); err != nil && strings.Contains(arg, "=") {
		name, path, _ := strings.Cut(arg, "=")
		if named, err = p.FindInput(name); err != nil {
			return err
		}
		paths[0] = path
	}
	if _, err := os.Stat(paths[0]); err != nil {
		return fmt.Errorf("there is no file %s", paths[0])
	}
	if folder := paths[0]; isFolder(folder) {
		entries, err := os.ReadDir(folder)
		paths = nil
		for _, entry := range entries {
			if name := entry.Name(); name[0] != '.' && slices.Contains(recordingExtensions, strings.ToLower(filepath.Ext(name))) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
		if len(paths) == 0 {
			return errors.Join(err, fmt.Errorf("the folder %s holds no CSV, JSON or Avro file; a project's folder goes after --project", folder))
		}
	}
	for _, path := range paths {
		files, err := recordingsIn(p, filepath.Clean(path), named)
		if err != nil {
			return err
		}
		for _, file := range files {
			// A file that is named twice does not hold its events twice.
			if !slices.Contains(r.files, file) {
				r.files = append(r.files, file)
			}
		}
	}
	return nil
}

// recordingsIn tells whose rows a file holds: by their "@source", or else by its name.
// An input that is named gets only its own.
func recordingsIn(p *project.Project, path string, named *project.Input) ([]replay.File, error) {
	files, err := replay.SplitFile(p, path)
	files = slices.DeleteFunc(files, func(f replay.File) bool { return named != nil && f.Input != named })
	if err != nil || len(files) > 0 {
		return files, err
	}
	in := cmp.Or(named, inputOfFile(p, path))
	if in == nil {
		return nil, fmt.Errorf("the name of %s does not tell what it holds; write NAME=%s with one of %s", path, path, strings.Join(inputNames(p), ", "))
	}
	return []replay.File{{Input: in, Path: path}}, nil
}

func inputNames(p *project.Project) (names []string) {
	for _, in := range p.Inputs {
		names = append(names, in.Name)
	}
	return names
}

// inputOfFile returns the input with the longest name that starts the file's, or the only one.
func inputOfFile(p *project.Project, path string) (found *project.Input) {
	for _, in := range p.Inputs {
		if len(p.Inputs) == 1 || strings.HasPrefix(strings.ToLower(filepath.Base(path)), strings.ToLower(in.Name)) && (found == nil || len(in.Name) > len(found.Name)) {
			found = in
		}
	}
	return found
}

// loadTriggers takes by default those that a given file can start.
func (r *replayInput) loadTriggers() (err error) {
	p, chosen := r.options.Project, &r.options.Triggers
	for _, name := range r.triggers {
		files, err := findTriggers(p, name)
		if err != nil {
			return err
		}
		for _, file := range files {
			if slices.ContainsFunc(*chosen, func(other trigger.File) bool { return other.Program.ID == file.Program.ID }) {
				return fmt.Errorf("the trigger %q is given twice; to set two versions side by side, use --compare", file.Program.ID)
			}
			*chosen = append(*chosen, file)
		}
	}
	if len(r.triggers) > 0 {
		return nil
	}
	if *chosen, err = trigger.LoadDir(p); err != nil {
		return err
	}
	*chosen = slices.DeleteFunc(*chosen, func(t trigger.File) bool {
		return len(r.files) > 0 && !slices.ContainsFunc(r.files, func(f replay.File) bool { return slices.Contains(t.Program.Sources, f.Input) })
	})
	if len(*chosen) == 0 {
		return errors.New("no trigger in triggers/ starts from these events; give a source's file, or name a trigger with --trigger")
	}
	return nil
}

// findTriggers compiles a file, the triggers of a folder or of another project,
// or the project's own trigger with an id.
func findTriggers(p *project.Project, name string) ([]trigger.File, error) {
	if isFolder(name) {
		if inner := filepath.Join(name, "triggers"); isFolder(inner) {
			name = inner
		}
		files, err := trigger.LoadFolder(p, name)
		if err == nil && len(files) == 0 {
			err = fmt.Errorf("the folder %s holds no trigger", name)
		}
		return files, err
	}
	if _, err := os.Stat(name); err == nil {
		file, err := trigger.Load(p, name)
		return []trigger.File{file}, err
	}
	files, err := trigger.LoadDir(p)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, file := range files {
		if ids = append(ids, file.Program.ID); file.Program.ID == name {
			return []trigger.File{file}, nil
		}
	}
	return nil, fmt.Errorf("%s is neither a file nor the id of a trigger%s", diag.Quote(name), diag.Suggest(name, ids))
}

// record reads the files or else the topics. Call release after playing it.
func (r *replayInput) record(ctx context.Context) (*replay.Recording, error) {
	if len(r.files) > 0 {
		return replay.ReadFiles(ctx, r.options, r.files, r.skipsBadRows)
	}
	p := r.options.Project
	topic, err := r.platform.connect(r.dir)
	if err != nil {
		return nil, err
	}
	defer topic.Client.Close()
	if slices.ContainsFunc(p.Inputs, func(in *project.Input) bool { return in.Format == project.Avro }) {
		if r.schemas, err = registry.New(p.Registry); err != nil {
			return nil, err
		}
	}
	return replay.ReadTopics(ctx, r.options, replay.Cluster{
		Client: topic.Client, Topics: topic.Topics,
		Schemas: func(prefix []byte) (registry.Writer, error) { return r.schemas.Lookup(ctx, prefix) },
	})
}

func (r *replayInput) release() {
	if r.schemas != nil {
		r.schemas.Close()
	}
}
