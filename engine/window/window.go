// Package window keeps the aggregates of one key's window in a state.Store. The
// cost of an event does not grow with the window, except for list and median.
package window

import (
	"math"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// The first bytes of a window's keys. Its slot follows.
const (
	HeadMark     = 'w'
	pageMark     = 'g'
	distinctMark = 'd'
)

// A Window is a cursor on the windows of one step: Load a key's, change it, and
// Save it. Its results are valid until the next Load.
type Window struct {
	// These are the step's own, and stored with the window. Last is kept while it is Armed.
	End   int64
	Armed bool
	Last  []byte

	slot []byte
	tags []Tag
	// slides is set if values leave one by one, and not all at once.
	slides bool

	store *state.Store
	key   string
	// newest is the time of the last element.
	newest int64
	// events counts the elements.
	events int
	// running covers a window that does not slide, and counts distinct values.
	running summaries
	// open holds the newest elements, which fill no page yet.
	open []byte
	// opened summarizes them in a window that slides. With few it is not stored.
	opened summaries
	pages

	headKey, partKey, loaded, remaining, encoded []byte
	total, part                                  summaries
}

// New returns a cursor for the step that a slot names.
func New(slot []byte, tags []Tag, slides bool) *Window {
	return &Window{slot: slot, tags: tags, slides: slides}
}

// Load reads a key's window, and reports whether there is one.
func (w *Window) Load(store *state.Store, key string) bool {
	w.store, w.key = store, key
	w.headKey = append(append(append(w.headKey[:0], HeadMark), w.slot...), key...)
	w.reset()
	stored := store.Get(w.headKey)
	if stored == nil {
		return false
	}
	// Summaries keep views of these bytes, which Save overwrites.
	w.loaded = append(w.loaded[:0], stored...)
	r := wire.NewReader(w.loaded)
	w.End = r.Int()
	w.newest = w.End - r.Int()
	w.events = r.Count()
	flags := r.Byte()
	if w.Armed = flags&isArmed != 0; w.Armed {
		w.Last = r.Bytes()
	}
	if flags&hasPages != 0 {
		w.readPages(&r)
	}
	w.running.read(&r)
	if flags&hasOpened != 0 {
		w.opened.read(&r)
	} else {
		w.opened.addElements(r.Rest())
	}
	w.open = append(w.open, r.Rest()...)
	if store.Check(&r); r.Err() != nil {
		w.reset()
	}
	return true
}

const (
	isArmed byte = 1 << iota
	hasPages
	hasOpened
)

func (w *Window) reset() {
	w.End, w.Armed, w.Last, w.newest, w.events = math.MinInt64, false, nil, math.MinInt64, 0
	w.running, w.open, w.opened = w.running[:0], w.open[:0], w.opened[:0]
	w.pages = pages{back: w.back[:0]}
}

// Save stores the window.
func (w *Window) Save() {
	b := wire.AppendCount(wire.AppendInt(wire.AppendInt(w.encoded[:0], w.End), w.End-w.newest), w.events)
	var flags byte
	if w.Armed {
		flags = isArmed
	}
	if len(w.open) > pageBytes/8 {
		flags |= hasOpened
	}
	if w.head < w.tail {
		flags |= hasPages
	}
	if b = append(b, flags); w.Armed {
		b = wire.AppendBytes(b, w.Last)
	}
	if flags&hasPages != 0 {
		b = w.appendPages(b)
	}
	if b = w.running.appendTo(b); flags&hasOpened != 0 {
		b = w.opened.appendTo(b)
	}
	w.encoded = append(b, w.open...)
	w.store.Put(w.headKey, w.encoded)
}

// Clear empties the window and removes it from the store.
func (w *Window) Clear() {
	w.Expire(math.MaxInt64)
	w.store.Delete(w.headKey)
	w.reset()
}

// Newest returns the time of the last event that was added.
func (w *Window) Newest() int64 { return w.newest }

// Add adds an event with one value for each tag. A nil is skipped.
func (w *Window) Add(time int64, values []value.Value) {
	// Elements must stay in order, also for a straggler after a change of version.
	w.newest = max(w.newest, time)
	if len(w.open) >= pageBytes {
		w.closePage()
	}
	element := w.encoded[:0]
	for i, tag := range w.tags {
		v, f := values[i], tag.function()
		switch {
		case v.IsNil():
			continue
		case f == distinct:
			if !w.see(tag, v) && !w.slides {
				continue
			}
		case f < distinct && !w.slides:
			w.running.add(tag, v)
			continue
		case f == count:
			w.opened.add(tag, value.Value{})
		case f < distinct:
			w.opened.add(tag, v)
		}
		if element = wire.AppendCount(element, int(tag)); f != count {
			element = value.AppendBinary(element, v)
		}
	}
	if w.encoded = element; len(element) > 0 {
		w.open = wire.AppendBytes(wire.AppendInt(w.open, w.newest), element)
		w.events++
	}
}

// see records when a value was last seen, and reports whether it is new.
func (w *Window) see(tag Tag, v value.Value) bool {
	key := w.distinctKey(tag, v)
	isNew := w.store.Get(key) == nil
	if isNew {
		w.running.of(tag).n++
	}
	if isNew || w.slides {
		var seen [8]byte
		w.store.Put(key, wire.AppendOrdered(seen[:0], w.newest))
	}
	return isNew
}

// forget uncounts the distinct values of an element that was their last.
func (w *Window) forget(time int64, element []byte) {
	for r := wire.NewReader(element); r.More(); {
		if tag, v := readValue(&r); tag.function() == distinct {
			key := w.distinctKey(tag, v)
			if seen := w.store.Get(key); len(seen) == 8 && wire.Ordered(seen) <= time {
				w.store.Delete(key)
				w.running.of(tag).n--
			}
		}
	}
}

func (w *Window) distinctKey(tag Tag, v value.Value) []byte {
	w.partKey = value.AppendKey(wire.AppendCount(w.keyOfPart(distinctMark), int(tag)), v)
	return w.partKey
}

func (w *Window) keyOfPart(mark byte) []byte {
	return wire.AppendBytes(append(append(w.partKey[:0], mark), w.slot...), w.key)
}

func readValue(r *wire.Reader) (Tag, value.Value) {
	tag := Tag(r.Count())
	if tag.function() == count {
		return tag, value.Value{}
	}
	return tag, value.ReadBinary(r)
}

// Results computes one value for each tag.
func (w *Window) Results(results []value.Value) error {
	w.total = w.total[:0]
	w.summarizePages()
	w.total.merge(w.opened)
	w.total.merge(w.running)
	for i, tag := range w.tags {
		var err error
		switch tag.function() {
		case list:
			results[i] = value.OfList(w.values(tag))
		case median:
			results[i], err = medianOf(w.values(tag))
		default:
			results[i], err = w.total.of(tag).result()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (all *summaries) addElements(elements []byte) {
	eachValue(elements, func(tag Tag, v value.Value) {
		if tag.function() < distinct {
			all.add(tag, v)
		}
	})
}

func (w *Window) values(wanted Tag) []value.Value {
	var values []value.Value
	collect := func(tag Tag, v value.Value) {
		if tag == wanted {
			values = append(values, v)
		}
	}
	for number := w.head; number < w.tail && w.store.Err() == nil; number++ {
		_, elements := w.page(number)
		eachValue(elements, collect)
	}
	eachValue(w.open, collect)
	return values
}

func eachValue(elements []byte, visit func(Tag, value.Value)) {
	for r := wire.NewReader(elements); r.More(); {
		r.Int()
		for element := wire.NewReader(r.Bytes()); element.More(); {
			visit(readValue(&element))
		}
	}
}
