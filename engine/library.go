package engine

import (
	"sync"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
)

// A Library compiles a project's triggers and policies once for any number of
// workers, which may run at the same time.
type Library struct {
	project  *project.Project
	policies []*trigger.Program

	mutex    sync.Mutex
	programs map[string]*trigger.Program
}

// NewLibrary checks a project's channel policies.
func NewLibrary(p *project.Project) (*Library, error) {
	l := &Library{project: p, programs: map[string]*trigger.Program{}}
	for _, channel := range p.Channels {
		policy, err := trigger.CompilePolicy(p, channel)
		if err != nil {
			return nil, err
		}
		l.policies = append(l.policies, policy)
	}
	return l, nil
}

// Project returns the library's project.
func (l *Library) Project() *project.Project { return l.project }

// Compile returns the program of a text. It keeps no failure, because its message depends on start.
func (l *Library) Compile(text string, start diag.Place) (*trigger.Program, error) {
	l.mutex.Lock()
	program := l.programs[text]
	l.mutex.Unlock()
	if program != nil {
		return program, nil
	}
	program, err := trigger.Compile(l.project, text, start)
	if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.programs[text] = program
	return program, nil
}
