package replay

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine/keysort"
	"github.com/weirlab/weir/engine/wire"
)

const (
	// sortBytes is how much is sorted in memory at a time.
	sortBytes = 8 << 20
	// A merge shares mergeBytes among the runs' buffers.
	mergeBytes, leastBuffer, greatestBuffer = 16 << 20, 4 << 10, 256 << 10
	// An entry's header holds its key and its length.
	headerBytes = 12
)

// A sorter puts entries in the order of their keys, and those of one key in the
// order in which they were added. What exceeds its budget goes to a file, in
// sorted runs.
type sorter struct {
	dir    string
	budget int

	// filling takes entries while spilling is sorted and written on another core.
	filling, spilling chunk
	spiller           errgroup.Group
	sorted            []byte
	order             keysort.Sorter

	file *os.File
	runs []run
}

type chunk struct {
	entries []byte
	index   []slot
}

// A slot holds an entry's key and then its start, as bytes that sort in that order.
type slot [12]byte

func (s *slot) key() int64    { return wire.Ordered(s[:]) }
func (s *slot) start() uint32 { return binary.BigEndian.Uint32(s[8:]) }

type run struct{ firstKey, start, end int64 }

func entrySize(header []byte) int { return headerBytes + int(binary.LittleEndian.Uint32(header[8:])) }

func (s *sorter) add(key int64, data []byte) error {
	c := &s.filling
	start := len(c.entries)
	// Growing by small steps would copy a large recording again and again.
	if start > s.budget/32 && cap(c.entries) < s.budget {
		c.entries, c.index = slices.Grow(c.entries, s.budget), slices.Grow(c.index, 32*len(c.index))
	}
	c.entries = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(c.entries, uint64(key)), uint32(len(data)))
	c.entries = append(c.entries, data...)
	var added slot
	binary.BigEndian.AppendUint32(wire.AppendOrdered(added[:0], key), uint32(start))
	c.index = append(c.index, added)
	if len(c.entries) < s.budget {
		return nil
	}
	return s.spill()
}

func (s *sorter) spill() error {
	if err := s.spiller.Wait(); err != nil || len(s.filling.index) == 0 {
		return err
	}
	s.filling, s.spilling = chunk{s.spilling.entries[:0], s.spilling.index[:0]}, s.filling
	s.spiller.Go(s.writeRun)
	return nil
}

func (s *sorter) writeRun() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "sorted-"); err != nil {
			return err
		}
	}
	data, index := s.spilling.entries, s.spilling.index
	order := s.order.Sort(len(index), func(i int) []byte { return index[i][:] })
	s.sorted = slices.Grow(s.sorted[:0], cap(data))
	for _, i := range order {
		entry := data[index[i].start():]
		s.sorted = append(s.sorted, entry[:entrySize(entry)]...)
	}
	start := int64(0)
	if len(s.runs) > 0 {
		start = s.runs[len(s.runs)-1].end
	}
	s.runs = append(s.runs, run{index[order[0]].key(), start, start + int64(len(data))})
	if _, err := s.file.Write(s.sorted); err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder with room for the recording", err)
	}
	return nil
}

// finish follows the last add, and frees the memory.
func (s *sorter) finish() error {
	err := cmp.Or(s.spill(), s.spiller.Wait())
	s.filling, s.spilling, s.sorted, s.order = chunk{}, chunk{}, nil, keysort.Sorter{}
	return err
}

func (s *sorter) close() {
	// The file is about to be removed, so its errors no longer matter.
	if _ = s.spiller.Wait(); s.file != nil {
		s.file.Close()
	}
}
