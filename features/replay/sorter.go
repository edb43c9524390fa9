package replay

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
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

	file *os.File
	runs []run
}

type chunk struct {
	entries []byte
	index   []slot
}

type slot struct {
	key        int64
	start, end uint32
}

type run struct{ firstKey, start, end int64 }

func (s *sorter) add(key int64, data []byte) error {
	c := &s.filling
	start := len(c.entries)
	// Growing by small steps would copy a large recording again and again.
	if start > s.budget/32 && cap(c.entries) < s.budget {
		c.entries, c.index = slices.Grow(c.entries, s.budget), slices.Grow(c.index, 32*len(c.index))
	}
	c.entries = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(c.entries, uint64(key)), uint32(len(data)))
	c.entries = append(c.entries, data...)
	c.index = append(c.index, slot{key, uint32(start), uint32(len(c.entries))})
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

func bySlot(a, b slot) int {
	if a.key != b.key {
		return cmp.Compare(a.key, b.key)
	}
	return cmp.Compare(a.start, b.start)
}

func (s *sorter) writeRun() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "sorted-"); err != nil {
			return err
		}
	}
	data, index := s.spilling.entries, s.spilling.index
	if !slices.IsSortedFunc(index, bySlot) {
		slices.SortFunc(index, bySlot)
		s.sorted = slices.Grow(s.sorted[:0], cap(data))
		for _, each := range index {
			s.sorted = append(s.sorted, data[each.start:each.end]...)
		}
		data = s.sorted
	}
	start := int64(0)
	if len(s.runs) > 0 {
		start = s.runs[len(s.runs)-1].end
	}
	s.runs = append(s.runs, run{index[0].key, start, start + int64(len(data))})
	if _, err := s.file.Write(data); err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder with room for the recording", err)
	}
	return nil
}

// finish follows the last add, and frees the memory.
func (s *sorter) finish() error {
	err := cmp.Or(s.spill(), s.spiller.Wait())
	s.filling, s.spilling, s.sorted = chunk{}, chunk{}, nil
	return err
}

func (s *sorter) close() {
	// The file is about to be removed, so its errors no longer matter.
	if _ = s.spiller.Wait(); s.file != nil {
		s.file.Close()
	}
}

// A merge reads a finished sorter's entries in order.
type merge struct {
	// key and data are the current entry. data lasts until the next.
	key  int64
	data []byte
	err  error

	cursors cursors
}

// A cursor is at one entry of a run. It has no buffer until it is first read,
// so the runs of sorted input take memory one at a time.
type cursor struct {
	source     *io.SectionReader
	number     int
	bufferSize int

	key          int64
	data         []byte
	buffer, rest []byte
}

// cursors is a heap.
type cursors []*cursor

func (c cursors) less(i, j int) bool {
	return c[i].key < c[j].key || c[i].key == c[j].key && c[i].number < c[j].number
}

// sink restores the heap's order after the key at i has grown.
func (c cursors) sink(i int) {
	for child := 2*i + 1; child < len(c); i, child = child, 2*child+1 {
		if child+1 < len(c) && c.less(child+1, child) {
			child++
		}
		if !c.less(child, i) {
			return
		}
		c[i], c[child] = c[child], c[i]
	}
}

func (s *sorter) merge() *merge {
	m := &merge{}
	for i, r := range s.runs {
		size := min(max(mergeBytes/len(s.runs), leastBuffer), greatestBuffer)
		m.cursors = append(m.cursors, &cursor{source: io.NewSectionReader(s.file, r.start, r.end-r.start), number: i, bufferSize: size, key: r.firstKey})
	}
	for i := len(m.cursors) / 2; i >= 0; i-- {
		m.cursors.sink(i)
	}
	return m
}

// next moves to the next entry. If there is none, err may say why.
func (m *merge) next() bool {
	if m.data != nil {
		if err := m.cursors[0].step(); errors.Is(err, io.EOF) {
			last := len(m.cursors) - 1
			m.cursors[0], m.cursors[last], m.cursors = m.cursors[last], nil, m.cursors[:last]
		} else {
			m.err = err
		}
		m.cursors.sink(0)
	}
	if m.data = nil; len(m.cursors) == 0 || m.err != nil {
		return false
	}
	first := m.cursors[0]
	if first.buffer == nil {
		m.err = first.step()
	}
	m.key, m.data = first.key, first.data
	return m.err == nil
}

func (c *cursor) step() error {
	if err := c.need(headerBytes); err != nil {
		return err
	}
	size := headerBytes + int(binary.LittleEndian.Uint32(c.rest[8:]))
	if err := c.need(size); err != nil {
		return err
	}
	c.key, c.data, c.rest = int64(binary.LittleEndian.Uint64(c.rest)), c.rest[headerBytes:size:size], c.rest[size:]
	return nil
}

// need makes rest hold at least size bytes.
func (c *cursor) need(size int) error {
	if len(c.rest) >= size {
		return nil
	}
	if len(c.buffer) < size {
		c.buffer = make([]byte, max(size, c.bufferSize))
	}
	kept := copy(c.buffer, c.rest)
	read, err := io.ReadAtLeast(c.source, c.buffer[kept:], size-kept)
	c.rest = c.buffer[:kept+read]
	return err
}
