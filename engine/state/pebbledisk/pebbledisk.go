// Package pebbledisk keeps the committed state of a worker's shards in Pebble.
package pebbledisk

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"path/filepath"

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
	return &DB{db: db, options: options, dir: dir}, nil
}

// A quietLogger keeps Pebble's routine messages out of a command's output.
type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}

// Close closes the folder.
func (d *DB) Close() error { return d.db.Close() }

// Bytes returns the size of the folder.
func (d *DB) Bytes() int64 { return int64(d.db.Metrics().DiskSpaceUsage()) }

// Shard returns one shard's part.
func (d *DB) Shard(number int) state.Disk {
	return &disk{
		DB:    d,
		start: binary.BigEndian.AppendUint16(nil, uint16(number)), end: binary.BigEndian.AppendUint16(nil, uint16(number+1)),
		incoming: filepath.Join(d.dir, fmt.Sprintf("incoming-%d", number)),
	}
}

type disk struct {
	*DB
	// The shard's keys are those from start to end, and begin with start.
	start, end []byte
	incoming   string
	key, value []byte
}

func (d *disk) prefixed(key []byte) []byte {
	d.key = append(append(d.key[:0], d.start...), key...)
	return d.key
}

func (d *disk) Get(key []byte) ([]byte, error) {
	value, closer, err := d.db.Get(d.prefixed(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// The byte in front keeps an empty value from being nil.
	d.value = append(append(d.value[:0], 0), value...)
	return d.value[1:], closer.Close()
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
		for key, value := range changes {
			if value == nil {
				err = table.Delete(d.prefixed(key))
			} else {
				err = table.Set(d.prefixed(key), value)
			}
			if err != nil {
				break
			}
		}
		return err
	})
}

func (d *disk) Clear() error {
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
