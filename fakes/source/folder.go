package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/generators"
)

// fileBatch is how many events of a file are written at once.
const fileBatch = 1 << 14

// unfinished holds the extensions of files that some program is still writing.
var unfinished = []string{".tmp", ".part", ".partial", ".crdownload", ".swp"}

// A Folder has a folder for each input. A file put there is sent, and then moved
// to "done" or "failed" beside it. It is for one goroutine.
type Folder struct {
	source *Source
	dir    string
	// seen holds the files as the last Scan found them.
	seen map[string]fs.FileInfo
}

// A Delivery is what became of a file.
type Delivery struct {
	Path   string
	Events int64
	Err    error
}

// Folder makes the inputs' folders under dir.
func (s *Source) Folder(dir string) (*Folder, error) {
	for _, in := range s.kafka.Project.Inputs {
		if err := os.MkdirAll(filepath.Join(dir, in.Name), 0o755); err != nil {
			return nil, fmt.Errorf("the watched folder: %w", err)
		}
	}
	return &Folder{source: s, dir: dir}, nil
}

// Scan sends the files that have not changed since the last Scan, tables first
// and then by name. Asking works on every file system, which notices do not.
func (f *Folder) Scan(ctx context.Context) (deliveries []Delivery) {
	before := f.seen
	f.seen = map[string]fs.FileInfo{}
	for _, isTable := range []bool{true, false} {
		for _, in := range f.source.kafka.Project.Inputs {
			if in.IsTable == isTable {
				deliveries = append(deliveries, f.scan(ctx, in, before)...)
			}
		}
	}
	return deliveries
}

func (f *Folder) scan(ctx context.Context, in *project.Input, before map[string]fs.FileInfo) (deliveries []Delivery) {
	// A folder that somebody has removed holds no files.
	entries, _ := os.ReadDir(filepath.Join(f.dir, in.Name))
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(f.dir, in.Name, entry.Name())
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || strings.ContainsAny(name[:1], ".~") || slices.Contains(unfinished, filepath.Ext(name)) {
			continue
		}
		if last := before[path]; last == nil || last.Size() != info.Size() || !last.ModTime().Equal(info.ModTime()) {
			f.seen[path] = info
		} else if ctx.Err() == nil {
			events, err := f.deliver(ctx, in, path)
			deliveries = append(deliveries, Delivery{path, events, err})
		}
	}
	return deliveries
}

// deliver moves the file before it sends it, so that none is ever sent twice.
func (f *Folder) deliver(ctx context.Context, in *project.Input, path string) (int64, error) {
	w := f.source.newWriter(in)
	read := func(path string, take func(context.Context, generators.Message) error) error {
		return w.encodeAll(ctx, eventfile.Read(path, in.Schema, w.batch.Project.Zone, eventfile.WithTimes(w.parseTime), eventfile.For(in.Name)), take)
	}
	if err := read(path, func(ctx context.Context, _ generators.Message) error { return ctx.Err() }); errors.Is(err, ErrInvalid) {
		moved, moveErr := move(path, "failed")
		if moveErr == nil {
			moveErr = os.WriteFile(moved+".error", []byte(err.Error()+"\n"), 0o644)
		}
		return 0, errors.Join(err, moveErr)
	} else if err != nil {
		return 0, err
	}
	moved, err := move(path, "done")
	if err != nil {
		return 0, err
	}
	w.now = time.Now().UnixMilli()
	err = read(moved, func(ctx context.Context, m generators.Message) (err error) {
		if err = w.queue(ctx, m); err == nil && w.batch.Len() >= fileBatch {
			_, err = w.batch.Flush(ctx)
		}
		return err
	})
	_, flushErr := w.batch.Flush(ctx)
	return w.Sent, errors.Join(err, flushErr)
}

// move puts a file in a folder beside it, and overwrites none there.
func move(path, folder string) (string, error) {
	dir, name := filepath.Join(filepath.Dir(path), folder), filepath.Base(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	moved := filepath.Join(dir, name)
	for n := 2; ; n++ {
		if _, err := os.Lstat(moved); err != nil {
			return moved, os.Rename(path, moved)
		}
		moved = filepath.Join(dir, fmt.Sprintf("%d-%s", n, name))
	}
}
