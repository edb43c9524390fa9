// Package pebbledisk keeps the committed state of a worker's shards in Pebble.
package pebbledisk

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirlab/weir/engine/state"
)

// A DB holds any number of shards. Different shards may be used at once.
type DB struct {
	db      *pebble.DB
	options *pebble.Options
	dir     string

	mutex  sync.Mutex
	shards map[int]*disk
}

// Open opens or creates a folder, with a block cache of the given size.
func Open(dir string, cacheBytes int64) (*DB, error) {
	// Changes arrive sorted and in bulk, as files, so the memtable stays empty.
	options := &pebble.Options{CacheSize: cacheBytes, MemTableSize: 256 << 10, FormatMajorVersion: pebble.FormatColumnarBlocks}
	options.Logger = quietLogger{pebble.DefaultLogger}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	// Entries are packed already, and a miss would pay for a whole block each time.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.EnsureDefaults()
	db, err := pebble.Open(dir, options)
	if err != nil {
		return nil, fmt.Errorf("opening the state in %s: %w", dir, err)
	}
	return &DB{db: db, options: options, dir: dir, shards: map[int]*disk{}}, nil
}

// A quietLogger keeps Pebble's routine messages out of a command's output.
type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}

// Close closes the folder. No shard may be in use.
func (d *DB) Close() error {
	for _, shard := range d.shards {
		shard.Rest()
	}
	return d.db.Close()
}

// Bytes returns the size of the folder.
func (d *DB) Bytes() int64 { return int64(d.db.Metrics().DiskSpaceUsage()) }

// Shard returns one shard's part, in place of any that it returned before.
func (d *DB) Shard(number int) state.Disk {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if earlier := d.shards[number]; earlier != nil {
		earlier.Rest()
	}
	d.shards[number] = &disk{
		DB:    d,
		start: binary.BigEndian.AppendUint16(nil, uint16(number)), end: binary.BigEndian.AppendUint16(nil, uint16(number+1)),
		incoming: filepath.Join(d.dir, fmt.Sprintf("incoming-%d", number)),
	}
	return d.shards[number]
}

type disk struct {
	*DB
	// The shard's keys are those from start to end, and begin with start.
	start, end []byte
	incoming   string
	key        []byte
	// finder serves a series of Gets. Keys in order then cost a step and not a search.
	finder *pebble.Iterator
}

func (d *disk) Get(key []byte) (value []byte, err error) {
	if d.finder == nil {
		if d.finder, err = d.db.NewIter(&pebble.IterOptions{LowerBound: d.start, UpperBound: d.end}); err != nil {
			return nil, err
		}
	}
	if d.key = append(append(d.key[:0], d.start...), key...); !d.finder.SeekPrefixGE(d.key) {
		return nil, d.finder.Error()
	}
	if value, err = d.finder.ValueAndErr(); value == nil && err == nil {
		value = []byte{}
	}
	return value, err
}

func (d *disk) Rest() {
	if d.finder != nil {
		// Get has reported any error.
		_ = d.finder.Close()
		d.finder = nil
	}
}

func (d *disk) Scan(from []byte, visit func(key, value []byte) bool) error {
	it, err := d.db.NewIter(&pebble.IterOptions{LowerBound: append(d.start[:2:2], from...), UpperBound: d.end})
	if err != nil {
		return err
	}
	for it.First(); it.Valid(); it.Next() {
		value, err := it.ValueAndErr()
		if err != nil || !visit(it.Key()[len(d.start):], value) {
			return errors.Join(err, it.Close())
		}
	}
	return it.Close()
}

func (d *disk) Write(changes iter.Seq2[[]byte, []byte]) error {
	return d.ingest(func(table *sstable.Writer) (err error) {
		var prefixed []byte
		for key, value := range changes {
			if prefixed = append(append(prefixed[:0], d.start...), key...); value == nil {
				err = table.Delete(prefixed)
			} else {
				err = table.Set(prefixed, value)
			}
			if err != nil {
				break
			}
		}
		return err
	})
}

func (d *disk) Clear() error {
	d.Rest()
	return d.ingest(func(table *sstable.Writer) error { return table.DeleteRange(d.start, d.end) })
}

func (d *disk) ingest(fill func(*sstable.Writer) error) error {
	file, err := vfs.Default.Create(d.incoming, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	table := sstable.NewWriter(objstorageprovider.NewFileWritable(file), d.options.MakeWriterOptions(0, d.db.TableFormat()))
	if err := errors.Join(fill(table), table.Close()); err != nil {
		return err
	}
	return d.db.Ingest(context.Background(), []string{d.incoming})
}
