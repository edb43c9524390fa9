package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

func anyNumber(r *rand.Rand) int64 { return int64(r.Uint64()) >> r.IntN(64) }

func anyText(r *rand.Rand) string {
	text := make([]byte, r.IntN(4))
	for i := range text {
		text[i] = []byte{0, 1, 'a', 0xff}[r.IntN(4)]
	}
	return string(text)
}

func TestUvarintAgreesWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		b := binary.AppendUvarint(nil, r.Uint64()>>r.IntN(64))
		b = binary.BigEndian.AppendUint64(b, r.Uint64())
		b = b[r.IntN(2):][:r.IntN(len(b))]
		n, size := Uvarint(b)
		if wantN, wantSize := binary.Uvarint(b); n != wantN || size != wantSize {
			t.Fatalf("%x: got %d, %d; want %d, %d", b, n, size, wantN, wantSize)
		}
	}
}

func TestTuplesSortAsTheirPartsDoAndReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20_000 {
		s, n, otherS, otherN := anyText(r), anyNumber(r), anyText(r), anyNumber(r)
		b, other := AppendRank(AppendSortable(nil, s), n), AppendRank(AppendSortable(nil, otherS), otherN)
		if got, want := bytes.Compare(b, other), cmp.Or(strings.Compare(s, otherS), cmp.Compare(n, otherN)); got != want {
			t.Fatalf("(%q, %d) against (%q, %d): got %d, want %d", s, n, otherS, otherN, got, want)
		}
		if in := NewReader(b); in.Sortable() != s || in.Rank() != n || in.More() || in.Err() != nil {
			t.Fatalf("(%q, %d) does not read back", s, n)
		}
	}
}

func TestEveryCutIsReported(t *testing.T) {
	whole := AppendOrdered(AppendBytes(AppendInt(AppendRank(AppendSortable(nil, "a\x00b"), 70_000), -300), strings.Repeat("x", 200)), 5)
	for length := range len(whole) + 1 {
		r := NewReader(whole[:length])
		_, _, _, _, _ = r.Sortable(), r.Rank(), r.Int(), r.Bytes(), r.Ordered()
		if isCut := length < len(whole); (r.Err() != nil) != isCut {
			t.Errorf("%d of %d bytes: %v", length, len(whole), r.Err())
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	r := NewReader([]byte{Format + 1})
	if err := r.Format(); !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "upgrade Weir") {
		t.Error(err)
	}
}
