package engine

import (
	"bytes"

	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/window"
	"github.com/weirlab/weir/engine/wire"
)

const prefetchItems = 24

// planPrefetch fills in firstKeys.
func (w *Worker) planPrefetch(p *plan) {
	var first *step
	for _, st := range p.steps {
		if st.crosses {
			first = st
		}
		switch {
		case first == nil || len(st.By) > 0 || st.Kind == trigger.Delay:
		case st.window != nil:
			first.firstKeys = append(first.firstKeys, append([]byte{window.HeadMark}, st.slot...))
		case st.slot != nil:
			first.firstKeys = append(first.firstKeys, append([]byte{keyedMark}, st.slot...))
		case st.Kind == trigger.Lookup && st.Input != nil:
			first.firstKeys = append(first.firstKeys, append([]byte{rowMark}, w.inputs[st.Input.Index].owner...))
		}
	}
}

// prefetch guesses which state the next items of a run will need. A wrong guess
// costs time and nothing else.
func (s *shard) prefetch(from *run, watermark int64) {
	if !s.store.IsLarge() {
		from.prefetched = len(from.items)
		return
	}
	ahead := *from
	for range prefetchItems {
		s.expect(ahead.item)
		if from.prefetched = ahead.end; !ahead.step() || ahead.time >= watermark {
			break
		}
	}
	s.store.Prefetch()
}

func (s *shard) expect(item []byte) {
	r := wire.NewReader(item)
	origin := r.Bytes()[9:]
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
