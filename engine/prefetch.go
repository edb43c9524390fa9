package engine

import (
	"bytes"

	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/window"
	"github.com/weirlab/weir/engine/wire"
)

const prefetchItems = 24

// planPrefetch fills in firstKeys.
func (w *Worker) planPrefetch(p *plan) {
	var first *step
	for _, st := range p.steps {
		st.firstKeys = nil
		if st.crosses {
			first = st
		}
		switch {
		case first == nil || len(st.By) > 0 || st.Kind == trigger.Delay:
		case st.slot != nil:
			first.firstKeys = append(first.firstKeys, append([]byte{st.mark()}, st.slot...))
		case st.Kind == trigger.Lookup && st.Input != nil:
			first.firstKeys = append(first.firstKeys, append([]byte{rowMark}, w.inputs[st.Input.Index].owner...))
		}
	}
}

// prefetch guesses which state the next items of a run will need, or the next
// timers of a step. A wrong guess costs time and nothing else.
func (s *shard) prefetch(from *agenda.Run, timed *step, watermark int64) {
	switch {
	case timed == nil:
		from.Ahead(prefetchItems, watermark, s.expect)
	case timed.Kind != trigger.Delay:
		from.Ahead(prefetchItems, watermark, func(order, _ []byte) {
			key, _ := readTimer(order)
			s.store.Expect(s.keyFor(timed.mark(), timed.slot, key))
		})
	}
	s.store.Prefetch()
}

// mark returns the first byte of the entry that the step has for each key.
func (st *step) mark() byte {
	if st.window != nil {
		return window.HeadMark
	}
	return keyedMark
}

func (s *shard) expect(order, body []byte) {
	r, origin := wire.NewReader(body), order[1:]
	if r.Byte() != originInOrder {
		return
	}
	origin = origin[bytes.IndexByte(origin, 0)+1:]
	key := origin[:max(bytes.IndexByte(origin, 0), 0)]
	_, _, _, _ = r.Count(), r.Int(), r.Bytes(), r.Bytes()
	for r.More() {
		version, step := r.Count(), r.Count()>>2
		if version < len(s.versions) && s.versions[version] != nil && step < len(s.versions[version].steps) {
			for _, start := range s.versions[version].steps[step].firstKeys {
				s.key = append(append(s.key[:0], start...), key...)
				s.store.Expect(s.key)
			}
		}
		s.resumed.readProgress(&r, nil)
	}
}
