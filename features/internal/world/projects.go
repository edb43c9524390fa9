package world

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry/monitor"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/fakes/service"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/generators/traffic"
)

// Projects reads each project and trigger once for all the scenarios of a run.
// The same text gives the same *project.Project, by which the engine in turn
// shares its compiled triggers. The zero Projects is ready to use.
type Projects struct {
	projects memo[*project.Project]
	files    memo[[]trigger.File]
	programs memo[*trigger.Program]
}

// A ProjectError is a fault of the project rather than of the scenario that met it.
type ProjectError struct{ error }

// Check reports what is wrong with the project that features in dir belong to,
// if there is one.
func (ps *Projects) Check(dir string) error {
	if _, found := project.Find(dir); !found {
		return nil
	}
	p, err := ps.For(dir, nil)
	if err == nil {
		_, err = ps.triggers(p, dir)
	}
	return err
}

// For returns the project of a scenario in dir: its own, or the nearest weir.yaml.
func (ps *Projects) For(dir string, inline *script.Doc) (*project.Project, error) {
	if inline != nil {
		return ps.projects.get(memoKey{dir: dir, text: inline.Text, inline: true}, func() (*project.Project, error) {
			return checked(parseInline(dir, inline))
		})
	}
	return ps.projects.get(memoKey{dir: dir}, func() (*project.Project, error) {
		root, found := project.Find(dir)
		if !found {
			return nil, ProjectError{fmt.Errorf("there is no weir.yaml in or above %s; add one, or start the scenario with \"the platform:\"", dir)}
		}
		return checked(project.Load(root))
	})
}

// parseInline looks for schemas where locate looks for files.
func parseInline(dir string, inline *script.Doc) (*project.Project, error) {
	p, err := project.Parse(inline.Text, inline.Start, dir)
	if root, found := project.Find(dir); err != nil && found {
		if p, inRoot := project.Parse(inline.Text, inline.Start, root); inRoot == nil {
			return p, nil
		}
	}
	return p, err
}

func checked(p *project.Project, err error) (*project.Project, error) {
	if err != nil {
		return nil, err
	}
	return p, CheckProject(p)
}

// CheckProject checks the sections of weir.yaml that loading leaves to other packages.
func CheckProject(p *project.Project) error {
	var problems diag.Problems
	problems.Include(diag.Place{}, trigger.Check(p))
	_, err := alerts.For(p)
	problems.Include(diag.Place{}, err)
	_, err = monitor.ReadSettings(p)
	problems.Include(diag.Place{}, err)
	_, err = traffic.Read(p)
	problems.Include(diag.Place{}, err)
	_, err = service.Canned(p)
	problems.Include(diag.Place{}, err)
	return problems.Err()
}

// triggers compiles the files in triggers/ for p, which a scenario in dir uses.
func (ps *Projects) triggers(p *project.Project, dir string) ([]trigger.File, error) {
	return ps.files.get(memoKey{project: p, dir: dir}, func() ([]trigger.File, error) {
		// A platform written in a feature takes the place of weir.yaml only.
		placed := *p
		if root, found := project.Find(dir); found {
			placed.Dir = root
		}
		return trigger.LoadDir(&placed)
	})
}

func (ps *Projects) compile(p *project.Project, text string, start diag.Place) (*trigger.Program, error) {
	return ps.programs.get(memoKey{project: p, text: text}, func() (*trigger.Program, error) {
		return trigger.Compile(p, text, start)
	})
}

// locate finds a file that a step names: beside the feature, or else in the project.
func (w *World) locate(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	dir := filepath.Dir(w.setup.Feature)
	root, _ := project.Find(dir)
	for _, base := range []string{dir, root} {
		if _, err := os.Stat(filepath.Join(base, path)); base != "" && err == nil {
			return filepath.Join(base, path), nil
		}
	}
	return "", fmt.Errorf("there is no file %s; give the path from the feature's folder", filepath.Join(dir, path))
}

type memoKey struct {
	project   *project.Project
	dir, text string
	inline    bool
}

// A memo keeps no errors: they hold places, which differ for the same text.
type memo[T *project.Project | *trigger.Program | []trigger.File] struct {
	mu    sync.Mutex
	known map[memoKey]T
}

func (m *memo[T]) get(key memoKey, compute func() (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if result, ok := m.known[key]; ok {
		return result, nil
	}
	result, err := compute()
	if err != nil {
		return nil, err
	}
	if m.known == nil {
		m.known = map[memoKey]T{}
	}
	m.known[key] = result
	return result, nil
}
