package main

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/features"
)

// quietPeriod lets an editor finish saving, which takes it several writes.
const quietPeriod = 100 * time.Millisecond

var watchedExtensions = []string{".feature", ".yaml", ".yml", ".avsc", ".avro", ".csv", ".tsv", ".json", ".jsonl", ".ndjson"}

func watchScenarios(cmd *cobra.Command, options features.Options, mutants mutation) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	if len(options.Paths) == 0 {
		options.Paths = []string{features.DefaultPath}
	}
	for {
		// Each round adds the folders that are new.
		for _, path := range options.Paths {
			if err := watchProject(watcher, features.File(path)); err != nil {
				return err
			}
		}
		if err := runScenarios(cmd, options, mutants); err != nil && !errors.Is(err, errFailed) && cmd.Context().Err() == nil {
			cmd.PrintErrln(err)
		}
		cmd.PrintErrln("\nWatching for changes; Ctrl-C ends.")
		if err := awaitChange(cmd.Context(), watcher, options.Formats); err != nil || cmd.Context().Err() != nil {
			return err
		}
	}
}

// watchProject watches every folder of the project that path is in.
func watchProject(watcher *fsnotify.Watcher, path string) error {
	if filepath.Ext(path) == ".feature" {
		path = filepath.Dir(path)
	}
	if root, found := project.Find(path); found {
		path = root
	}
	return filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return err
		case dir != path && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return watcher.Add(dir)
	})
}

// awaitChange returns after a change, or when ctx ends.
func awaitChange(ctx context.Context, watcher *fsnotify.Watcher, formats []string) error {
	var quiet <-chan time.Time
	for {
		select {
		case event := <-watcher.Events:
			if matters(event, formats) {
				quiet = time.After(quietPeriod)
			}
		case err := <-watcher.Errors:
			return err
		case <-quiet:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// matters leaves out editors' scratch files, and the run's own reports, which
// would start it again for ever.
func matters(event fsnotify.Event, formats []string) bool {
	name := filepath.Base(event.Name)
	isReport := slices.ContainsFunc(formats, func(format string) bool {
		_, file, _ := strings.Cut(format, ":")
		return filepath.Base(file) == name
	})
	extension := filepath.Ext(name)
	mayBeFolder := extension == "" && event.Has(fsnotify.Create)
	return event.Op != fsnotify.Chmod && !isReport && !strings.HasPrefix(name, ".") && (mayBeFolder || slices.Contains(watchedExtensions, extension))
}
