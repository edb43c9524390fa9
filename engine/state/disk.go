package state

import (
	"iter"
	"sync/atomic"

	"github.com/tidwall/btree"

	"github.com/weirlab/weir/engine/wire"
)

// A Disk is one shard's ordered copy of committed state. Losing it costs a
// replay of the log and nothing else. One Write may run beside the other methods.
type Disk interface {
	// Get returns nil for an absent key. The value is valid until the next Get.
	Get(key []byte) ([]byte, error)
	// Scan visits keys in order, starting at from, while visit returns true.
	Scan(from []byte, visit func(key, value []byte) bool) error
	// Write applies changes, which are sorted, all or none. A nil value deletes.
	Write(changes iter.Seq2[[]byte, []byte]) error
	// Rest ends a series of Gets, which need not see a Write until then.
	Rest()
	// Clear removes every key.
	Clear() error
}

// A MemoryDisk is a Disk for simulations. Its zero value is empty.
type MemoryDisk struct {
	// A Write replaces values with a changed copy, which shares the rest.
	values atomic.Pointer[btree.Map[string, []byte]]
}

func (d *MemoryDisk) current() *btree.Map[string, []byte] {
	if values := d.values.Load(); values != nil {
		return values
	}
	return &btree.Map[string, []byte]{}
}

// Get implements Disk.
func (d *MemoryDisk) Get(key []byte) ([]byte, error) {
	value, _ := d.current().Get(wire.View(key))
	return value, nil
}

// Scan implements Disk.
func (d *MemoryDisk) Scan(from []byte, visit func(key, value []byte) bool) error {
	d.current().Ascend(wire.View(from), func(key string, value []byte) bool { return visit([]byte(key), value) })
	return nil
}

// Write implements Disk.
func (d *MemoryDisk) Write(changes iter.Seq2[[]byte, []byte]) error {
	values := d.current().Copy()
	for key, value := range changes {
		if value == nil {
			values.Delete(wire.View(key))
		} else {
			values.Set(string(key), append([]byte{}, value...))
		}
	}
	d.values.Store(values)
	return nil
}

// Rest implements Disk.
func (*MemoryDisk) Rest() {}

// Clear implements Disk.
func (d *MemoryDisk) Clear() error {
	d.values.Store(nil)
	return nil
}
