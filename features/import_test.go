package features_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Another module cannot reach internal packages, so the examples prove there that they need none.
func TestAnotherModuleRunsTheExamples(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a second module")
	}
	const module = "github.com/weirlab/weir"
	root, err := filepath.Abs("..")
	dir := t.TempDir()
	copyTo := func(to, from string, change func(string) string) error {
		content, err := os.ReadFile(filepath.Join(root, from))
		return errors.Join(err, os.MkdirAll(filepath.Join(dir, filepath.Dir(to)), 0o755), os.WriteFile(filepath.Join(dir, to), []byte(change(string(content))), 0o644))
	}
	// Weir's own requirements stand in for `go mod tidy`, which needs the network.
	asStranger := func(text string) string {
		return strings.Replace(text, module, "example.com/team", 1) + fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, root)
	}
	err = errors.Join(err, copyTo("go.mod", "go.mod", asStranger))
	for _, path := range []string{"go.sum", "engine/example_test.go", "features/example_test.go"} {
		err = errors.Join(err, copyTo(path, path, strings.Clone))
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "-vet=off", "./...")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil || strings.Count(string(out), "--- PASS: Example") != 2 {
		t.Errorf("%v\n%s", err, out)
	}
}
