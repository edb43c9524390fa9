package replay

import (
	"iter"

	"github.com/weirlab/weir/engine/eventfile"
)

const aheadBatches, aheadRows, aheadBytes = 16, 1024, 1 << 20

type readRow struct {
	eventfile.Row
	err error
}

// readAhead reads rows on another core. Each lasts until the next.
func readAhead(rows iter.Seq2[eventfile.Row, error]) iter.Seq2[*eventfile.Row, error] {
	return func(yield func(*eventfile.Row, error) bool) {
		// Both have room for every batch, so only an empty one blocks.
		full, empty := make(chan []readRow, aheadBatches), make(chan []readRow, aheadBatches)
		for range aheadBatches {
			empty <- nil
		}
		go fillBatches(rows, empty, full)
		defer close(empty)
		for batch := range full {
			for i := range batch {
				if !yield(&batch[i].Row, batch[i].err) {
					return
				}
			}
			clear(batch)
			empty <- batch[:0]
		}
	}
}

func fillBatches(rows iter.Seq2[eventfile.Row, error], empty <-chan []readRow, full chan<- []readRow) {
	defer close(full)
	batch, size := <-empty, 0
	for row, err := range rows {
		batch, size = append(batch, readRow{row, err}), size+len(row.Body)
		for _, v := range row.Values {
			size += len(v.Str())
		}
		if len(batch) == aheadRows || size > aheadBytes {
			full <- batch
			next, isOpen := <-empty
			if !isOpen {
				return
			}
			batch, size = next, 0
		}
	}
	full <- batch
}
