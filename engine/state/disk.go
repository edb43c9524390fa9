package state

import (
	"iter"

	"github.com/tidwall/btree"

	"github.com/weirlab/weir/engine/wire"
)

// A Disk is one shard's ordered copy of committed state. Losing it costs a
// replay of the log and nothing else.
type Disk interface {
	// Get returns nil for an absent key. The value is valid until the next Get.
	Get(key []byte) ([]byte, error)
	// Scan visits keys in order, starting at from, while visit returns true.
	Scan(from []byte, visit func(key, value []byte) bool) error
	// Write applies changes, which are sorted, all or none. A nil value deletes.
	Write(changes iter.Seq2[[]byte, []byte]) error
	// Clear removes every key.
	Clear() error
}

// A MemoryDisk is a Disk for simulations. Its zero value is empty.
type MemoryDisk struct{ values btree.Map[string, []byte] }

// Get implements Disk.
func (d *MemoryDisk) Get(key []byte) ([]byte, error) {
	value, _ := d.values.Get(wire.View(key))
	return value, nil
}

// Scan implements Disk.
func (d *MemoryDisk) Scan(from []byte, visit func(key, value []byte) bool) error {
	d.values.Ascend(wire.View(from), func(key string, value []byte) bool { return visit([]byte(key), value) })
	return nil
}

// Write implements Disk.
func (d *MemoryDisk) Write(changes iter.Seq2[[]byte, []byte]) error {
	for key, value := range changes {
		if value == nil {
			d.values.Delete(wire.View(key))
		} else {
			d.values.Set(string(key), append([]byte{}, value...))
		}
	}
	return nil
}

// Clear implements Disk.
func (d *MemoryDisk) Clear() error {
	d.values.Clear()
	return nil
}
