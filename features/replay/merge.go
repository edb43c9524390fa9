package replay

import (
	"encoding/binary"
	"errors"
	"io"
)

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
	size := entrySize(c.rest)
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
