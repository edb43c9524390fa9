package daemon

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Folder is a data folder that this process has to itself, until Close.
type Folder struct {
	io.Closer
	Dir string
	// Worker is the name that goes with the folder, so a restart gets its shards back.
	Worker string
}

// ErrFolderInUse reports a data folder that another worker has.
var ErrFolderInUse = errors.New("another worker uses it")

// OpenFolder creates a data folder if need be, and locks it.
func OpenFolder(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("the data folder: %w", err)
	}
	lock, err := vfs.Default.Lock(filepath.Join(dir, "lock"))
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("the data folder: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("the data folder %s: %w (%w)", dir, ErrFolderInUse, err)
	}
	file := filepath.Join(dir, "worker")
	name, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(name) == 0 {
		host, _ := os.Hostname() // The random part is enough without it.
		name = []byte(strings.TrimPrefix(host+"-", "-") + strings.ToLower(rand.Text()[:6]))
		err = os.WriteFile(file, name, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Folder{lock, dir, strings.TrimSpace(string(name))}, nil
}

// OpenFreeFolder opens the first of worker-1, worker-2 and so on under parent
// that no other process has.
func OpenFreeFolder(parent string) (folder *Folder, err error) {
	for n := 1; n <= 256; n++ {
		if folder, err = OpenFolder(filepath.Join(parent, fmt.Sprint("worker-", n))); !errors.Is(err, ErrFolderInUse) {
			break
		}
	}
	return folder, err
}
