package kafka

import (
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/state/pebbledisk"
)

// disks opens the local copy of the state, which outlives sessions.
type disks struct {
	dir        string
	cacheBytes int64
	topicID    [16]byte
	db         *pebbledisk.DB
}

// open ties the copy to one state topic. If that topic is made again, or is
// another cluster's, its offsets would mean something else.
func (d *disks) open(topicID [16]byte) (err error) {
	if d.dir == "" || d.db != nil && d.topicID == topicID {
		return nil
	}
	if err := d.close(); err != nil {
		return fatal(err)
	}
	dir := filepath.Join(d.dir, "state-"+hex.EncodeToString(topicID[:]))
	d.topicID = topicID
	if err = os.MkdirAll(dir, 0o700); err == nil {
		d.db, err = pebbledisk.Open(dir, d.cacheBytes)
	}
	return fatal(err)
}

func (d *disks) shard(number int) state.Disk {
	if d.db == nil {
		return &state.MemoryDisk{}
	}
	return d.db.Shard(number)
}

func (d *disks) bytes() int64 {
	if d.db == nil {
		return 0
	}
	return d.db.Bytes()
}

func (d *disks) close() error {
	db := d.db
	if d.db = nil; db == nil {
		return nil
	}
	return db.Close()
}
