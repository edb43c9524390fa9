package window

import (
	"bytes"

	"github.com/weirlab/weir/engine/wire"
)

// pageBytes bounds the elements that one event makes a window read again.
const pageBytes = 160

// pages is a queue of older elements as two stacks. Each page from head to
// turn holds the summary of the pages between it and turn, and back summarizes
// those from turn to tail. So any window is the sum of a few summaries.
type pages struct {
	head, turn, tail int
	// expired is how many bytes of the head page's elements have left.
	expired int
	// pagedBytes is the size of the elements that remain.
	pagedBytes int
	back       summaries
}

func (p *pages) appendPages(dst []byte) []byte {
	for _, n := range [...]int{p.head, p.turn, p.tail, p.expired, p.pagedBytes} {
		dst = wire.AppendCount(dst, n)
	}
	return p.back.appendTo(dst)
}

func (p *pages) readPages(r *wire.Reader) {
	p.head, p.turn, p.tail, p.expired, p.pagedBytes = r.Count(), r.Count(), r.Count(), r.Count(), r.Count()
	p.back.read(r)
}

func (w *Window) pageKey(number int) []byte {
	w.partKey = wire.AppendCount(w.keyOfPart(pageMark), number)
	return w.partKey
}

// page returns a page's encoded summaries and the elements that remain in it.
func (w *Window) page(number int) (following, elements []byte) {
	r := wire.NewReader(w.store.Get(w.pageKey(number)))
	following = r.Bytes()
	if number == w.head {
		r.Take(w.expired)
	}
	w.store.Check(&r)
	return following, r.Rest()
}

func (w *Window) closePage() {
	page := append([]byte{0}, w.open...)
	w.store.Insert(w.pageKey(w.tail), page)
	w.back.merge(w.opened)
	w.tail, w.pagedBytes = w.tail+1, w.pagedBytes+len(w.open)
	w.open, w.opened = w.open[:0], w.opened[:0]
}

// turnPages moves the back stack to the front, once the front is empty.
func (w *Window) turnPages() {
	var following summaries
	for number := w.tail - 1; number >= w.head && w.store.Err() == nil; number-- {
		_, elements := w.page(number)
		elements = bytes.Clone(elements)
		w.store.Put(w.pageKey(number), append(wire.AppendBytes(nil, following.appendTo(nil)), elements...))
		var from summaries
		from.addElements(elements)
		from.merge(following)
		following = from
	}
	w.turn, w.expired, w.back = w.tail, 0, w.back[:0]
}

func (w *Window) summarizePages() {
	if w.head < w.turn {
		following, elements := w.page(w.head)
		w.total.addElements(elements)
		r := wire.NewReader(following)
		w.part.read(&r)
		w.total.merge(w.part)
	}
	w.total.merge(w.back)
}

// Expire drops the elements that are older than from.
func (w *Window) Expire(from int64) {
	for w.head < w.tail && w.store.Err() == nil {
		_, elements := w.page(w.head)
		n := w.expireElements(elements, from)
		if w.pagedBytes -= n; n < len(elements) {
			if w.expired += n; n > 0 && w.head >= w.turn {
				w.turnPages()
			}
			return
		}
		w.store.Delete(w.pageKey(w.head))
		w.head, w.expired = w.head+1, 0
		// back still counts a page that has gone.
		if w.head > w.turn && !w.startsBefore(from) {
			w.turnPages()
		}
	}
	w.pages = pages{back: w.back[:0]}
	if n := w.expireElements(w.open, from); n > 0 {
		w.open, w.opened = w.open[:copy(w.open, w.open[n:])], w.opened[:0]
		// Summaries keep views, and open is overwritten when a page is closed.
		w.remaining = append(w.remaining[:0], w.open...)
		w.opened.addElements(w.remaining)
	}
}

// startsBefore reports whether the head page has an element older than from.
func (w *Window) startsBefore(from int64) bool {
	if w.head == w.tail {
		return false
	}
	_, elements := w.page(w.head)
	r := wire.NewReader(elements)
	return r.Int() < from
}

// expireElements returns how many bytes of elements are older than from.
func (w *Window) expireElements(elements []byte, from int64) int {
	r := wire.NewReader(elements)
	for r.More() {
		start := r.Offset()
		time := r.Int()
		if time >= from {
			return start
		}
		w.events--
		if element := r.Bytes(); len(w.running) > 0 {
			w.forget(time, element)
		}
	}
	return len(elements)
}
