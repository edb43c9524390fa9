package preprod

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/trigger"
)

// A reloader keeps the triggers in force the same as their files. One that came
// from elsewhere, such as the console, stays until a file of its id changes.
type reloader struct {
	*Environment
	// texts holds what the files said when they were last acted on, by id.
	texts map[string]string
	// seen is what the last look found, and told the last problem that was told.
	seen map[string]trigger.File
	told string
}

func (e *Environment) followTriggers(ctx context.Context) error {
	catalog, err := e.Control.Catalog(ctx)
	if err != nil {
		return err
	}
	r := &reloader{Environment: e, texts: map[string]string{}}
	if r.seen, err = r.load(); err != nil {
		return err
	}
	for _, kept := range catalog.Triggers() {
		// One that came from a file goes with that file, also if it went between two runs.
		_, hasFile := r.seen[kept.Trigger]
		if hasFile || path.Dir(kept.File) == filepath.ToSlash(filepath.Join(e.Project.Dir, "triggers")) {
			r.texts[kept.Trigger] = kept.Text
		}
	}
	if err := r.apply(ctx, false); err != nil {
		return err
	}
	e.every(filePoll, r.look)
	return nil
}

func (r *reloader) load() (map[string]trigger.File, error) {
	files, err := trigger.LoadDir(r.Project)
	byID := map[string]trigger.File{}
	for _, file := range files {
		byID[file.Program.ID] = file
	}
	return byID, err
}

// look acts on what two looks in a row have found. An editor that saves a file
// may remove it for a moment, and a withdrawal would drop the trigger's state.
func (r *reloader) look() {
	files, err := r.load()
	if err == nil {
		isSettled := maps.EqualFunc(files, r.seen, func(a, b trigger.File) bool { return a.Text == b.Text })
		if r.seen = files; isSettled {
			err = r.apply(r.life, true)
		}
	}
	if err == nil {
		r.told = ""
	} else if err.Error() != r.told {
		r.told = err.Error()
		r.notice(r.told + "\nno trigger is reloaded until that is mended")
	}
}

func (r *reloader) apply(ctx context.Context, tellsSuccess bool) error {
	var requests []control.Request
	texts := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(r.seen)) {
		file := r.seen[id]
		if texts[id] = file.Text; file.Text != r.texts[id] {
			requests = append(requests, control.Request{Action: control.Submit, Text: file.Text, File: filepath.ToSlash(file.Path)})
		}
	}
	for id := range r.texts {
		if texts[id] == "" {
			requests = append(requests, control.Request{Action: control.Withdraw, Trigger: id})
		}
	}
	if len(requests) == 0 {
		return nil
	}
	r.texts = texts
	verdicts, err := r.Control.Request(ctx, requests...)
	for i, verdict := range verdicts {
		switch {
		case verdict.Rejection != "":
			r.notice("rejected: " + verdict.Rejection)
		case requests[i].Action == control.Withdraw:
			r.notice(verdict.Trigger + ": withdrawn")
		case tellsSuccess && !verdict.IsUnchanged:
			r.notice(fmt.Sprintf("%s: version %d is in force", verdict.Trigger, verdict.Version))
		}
	}
	return err
}
