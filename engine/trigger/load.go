package trigger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
)

// A File is one trigger of a project's triggers folder.
type File struct {
	Path, Text string
	Program    *Program
}

// LoadDir compiles triggers/*.yaml and *.yml, in the order of their names. A
// project need not have the folder. The error is a diag.Problems.
func LoadDir(p *project.Project) ([]File, error) {
	return LoadFolder(p, filepath.Join(p.Dir, "triggers"))
}

// LoadFolder is LoadDir for any folder.
func LoadFolder(p *project.Project, dir string) ([]File, error) {
	var problems diag.Problems
	entries, err := os.ReadDir(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		problems.Include(diag.Place{File: dir}, err)
	}
	var files []File
	paths := map[string]string{}
	for _, entry := range entries {
		// Editors and archives leave hidden files with the same extension.
		if extension := strings.ToLower(filepath.Ext(entry.Name())); extension != ".yaml" && extension != ".yml" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file, err := Load(p, filepath.Join(dir, entry.Name()))
		if problems.Include(diag.Place{File: file.Path}, err); err != nil {
			continue
		}
		if first, taken := paths[file.Program.ID]; taken {
			problems.Add(diag.Place{File: file.Path, Line: 1, Column: 1}, fmt.Sprintf("the id %q is also that of %s; change one", file.Program.ID, first))
		}
		paths[file.Program.ID] = file.Path
		files = append(files, file)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return files, nil
}

// Load compiles one file.
func Load(p *project.Project, path string) (file File, err error) {
	file.Path = path
	if file.Text, err = diag.ReadText(path); err == nil {
		file.Program, err = Compile(p, file.Text, diag.Place{File: path})
	}
	return file, err
}
