package fakes

import (
	"sync"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
)

var libraries sync.Map

// ForgetLibraries frees what LibraryOf has kept.
func ForgetLibraries() { libraries.Clear() }

// LibraryOf lets the scenarios of a project share its compiled triggers.
func LibraryOf(p *project.Project) (*engine.Library, error) {
	library, isKnown := libraries.Load(p)
	if !isKnown {
		fresh, err := engine.NewLibrary(p)
		if err != nil {
			return nil, err
		}
		library, _ = libraries.LoadOrStore(p, fresh)
	}
	return library.(*engine.Library), nil
}
