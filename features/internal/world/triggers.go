package world

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features/internal/script"
)

// A version names one accepted submission, as its notifications do.
type version struct {
	trigger string
	number  int
}

// Submit submits a trigger that is written in the scenario.
func (w *World) Submit(doc *script.Doc) error { return w.submit(doc, false) }

// SubmitDropping is Submit for a version that gives up the state of the steps that it lacks.
func (w *World) SubmitDropping(doc *script.Doc) error { return w.submit(doc, true) }

func (w *World) submit(doc *script.Doc, dropsState bool) error {
	// A foreign engine has the rule already, so one scenario can test both engines.
	if w.isForeign() {
		return nil
	}
	if rewrite := w.setup.Variation.Rewrite; rewrite != nil {
		doc = rewrite(doc)
	}
	request := submission(doc)
	request.DropsState = dropsState
	return w.putInForce(doc, request)
}

// Reset empties the state of a trigger that is in force.
func (w *World) Reset(id string) error {
	if err := w.needWeir("reset a trigger"); err != nil {
		return err
	}
	if w.active[id] == nil {
		return unknown("submitted trigger", id, slices.Sorted(maps.Keys(w.active)))
	}
	var doc script.Doc
	for _, submitted := range w.submissions {
		if submitted.Program.ID == id {
			doc = submitted.Doc
		}
	}
	request := submission(&doc)
	request.Resets = true
	return w.putInForce(&doc, request)
}

func (w *World) putInForce(doc *script.Doc, request control.Request) error {
	verdict, err := w.change(request)
	if err != nil {
		return err
	}
	program, err := w.setup.Projects.compile(w.project, doc.Text, doc.Start)
	if err != nil {
		return err
	}
	w.submissions = append(w.submissions, Submission{*doc, w.project, program, len(w.platform.Results().Traces)})
	w.active[verdict.Trigger] = program
	w.versions[version{verdict.Trigger, verdict.Version}] = program
	return w.refuseStoredFillers(program)
}

// SubmitFile submits the trigger in triggers/ that has this id.
func (w *World) SubmitFile(id string) error {
	if w.isForeign() {
		return nil
	}
	files, err := w.triggerFiles()
	if err != nil {
		return err
	}
	var ids []string
	for _, file := range files {
		if file.Program.ID == id {
			return w.submitFile(file)
		}
		ids = append(ids, file.Program.ID)
	}
	return fmt.Errorf("no file in triggers/ has the id %s%s", diag.Quote(id), diag.Suggest(id, ids))
}

// SubmitAll submits every trigger in triggers/.
func (w *World) SubmitAll() error {
	if w.isForeign() {
		return nil
	}
	files, err := w.triggerFiles()
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return errors.New("there are no triggers; put each in a .yaml file in triggers/, beside weir.yaml")
	}
	for _, file := range files {
		if err := w.submitFile(file); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) triggerFiles() ([]trigger.File, error) {
	return w.setup.Projects.triggers(w.project, filepath.Dir(w.setup.Feature))
}

func (w *World) submitFile(file trigger.File) error {
	return w.Submit(&script.Doc{Text: file.Text, Start: diag.Place{File: file.Path}})
}

// Withdraw withdraws a trigger.
func (w *World) Withdraw(id string) error {
	_, err := w.change(control.Request{Action: control.Withdraw, Trigger: id})
	delete(w.active, id)
	return err
}

// ExpectRejection checks that the engine rejects a trigger with text in its reason.
func (w *World) ExpectRejection(text string, doc *script.Doc) error {
	verdict, err := w.ask(submission(doc))
	if err != nil {
		return err
	}
	if verdict.Rejection == "" {
		return fmt.Errorf("the trigger %q was accepted", verdict.Trigger)
	}
	// The file's name is in every reason, and must not be what matches.
	reason := verdict.Rejection
	if !strings.Contains(text, filepath.Base(doc.Start.File)) {
		reason = strings.ReplaceAll(reason, doc.Start.File, "")
	}
	if !strings.Contains(reason, text) {
		return fmt.Errorf("the trigger was rejected, but not with %q:\n%s", text, verdict.Rejection)
	}
	return nil
}

func submission(doc *script.Doc) control.Request {
	return control.Request{Action: control.Submit, Text: doc.Text, File: doc.Start.File, Line: doc.Start.Line, Column: doc.Start.Column}
}

// inScenario turns the command line's remedies into steps.
var inScenario = strings.NewReplacer(
	"--drop-state", `"I submit the trigger, dropping its unpaired state:"`,
	"--reset", `"I reset the trigger"`,
)

// change has a request accepted, once earlier events have seen the old triggers.
func (w *World) change(request control.Request) (control.Verdict, error) {
	if !w.isForeign() && slices.ContainsFunc(w.feeds, func(f *feed) bool { return f.Sent > 0 && !f.Input.IsTable }) {
		if err := w.release(); err != nil {
			return control.Verdict{}, err
		}
	}
	verdict, err := w.ask(request)
	if err == nil && verdict.Rejection != "" {
		err = fmt.Errorf("the engine rejected it:\n%s", inScenario.Replace(verdict.Rejection))
	}
	return verdict, err
}

func (w *World) ask(request control.Request) (control.Verdict, error) {
	if err := w.needWeir("judge or withdraw a trigger"); err != nil {
		return control.Verdict{}, err
	}
	if fault := w.engineFault(); fault != "" {
		return control.Verdict{}, fmt.Errorf("nothing can be acknowledged: %s; end the fault first", fault)
	}
	if err := w.sync(); err != nil {
		return control.Verdict{}, err
	}
	w.stale = true
	return w.platform.Control(w.ctx, request)
}
