package value_test

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

func list(items ...value.Value) value.Value { return value.OfList(items) }

func everyKind(t *testing.T) value.Value {
	return list(value.Value{}, value.OfBool(true), value.OfInt(-5), value.OfFloat(0.1), decimal(t, "12.50"), decimal(t, "-12345678901234567890.10"),
		value.OfString(`a"b`), value.OfTime(250), value.OfDuration(-5_400_000), value.OfMap([]string{"k"}, []value.Value{list()}))
}

func TestTextAndJSON(t *testing.T) {
	const (
		text = `, true, -5, 0.1, 12.50, -12345678901234567890.10, a"b, 1970-01-01 05:00:00.250, -1h30m, k: `
		json = `[null,true,-5,0.1,12.50,-12345678901234567890.10,"a\"b","1970-01-01T00:00:00.250Z","-1h30m",{"k":[]}]`
	)
	if got := everyKind(t).Text(time.FixedZone("", 5*3600)); got != text {
		t.Errorf("text is %s", got)
	}
	if got := string(value.AppendJSON(nil, everyKind(t))); got != json {
		t.Errorf("JSON is %s", got)
	}
}

func TestStoredFormKeepsKindAndScale(t *testing.T) {
	want := everyKind(t)
	stored := value.AppendBinary(nil, want)
	r := wire.NewReader(stored)
	if got := value.ReadBinary(&r); r.Err() != nil || !value.Equal(got, want) || got.Quoted(time.UTC) != want.Quoted(time.UTC) {
		t.Errorf("read %s, %v", got.Quoted(time.UTC), r.Err())
	}
	for length := range stored {
		r := wire.NewReader(stored[:length])
		if value.ReadBinary(&r); r.Err() == nil {
			t.Errorf("the first %d bytes were accepted", length)
		}
	}
}

func TestEqualValuesHaveOneKey(t *testing.T) {
	for want, values := range map[string][]value.Value{
		"70": {value.OfInt(70), decimal(t, "70.00"), value.OfFloat(70), value.OfString("70")},
		"0":  {decimal(t, "-0.0"), value.OfFloat(math.Copysign(0, -1))},
	} {
		for _, v := range values {
			if got := string(value.AppendKey(nil, v)); got != want {
				t.Errorf("the key of %s is %s", v.Quoted(time.UTC), got)
			}
		}
	}
}

func TestCompoundKeysSortPartByPart(t *testing.T) {
	s := value.OfString
	ascending := []value.Value{list(value.Value{}, s("z")), list(s(""), s("z")), list(s("a"), s("bc")), list(s("a\x00"), s("")), list(s("ab"), s("c"))}
	for i := range len(ascending) - 1 {
		if a, b := value.AppendKey(nil, ascending[i]), value.AppendKey(nil, ascending[i+1]); bytes.Compare(a, b) >= 0 {
			t.Errorf("%q is not below %q", a, b)
		}
	}
}

func TestMemberSurvivesAWrongHint(t *testing.T) {
	record := value.OfMap([]string{"a", "b"}, []value.Value{value.OfInt(1), value.OfInt(2)})
	for _, hint := range []int{-1, 0, 1, 2} {
		if record.Member("b", hint).Int() != 2 || !record.Member("c", hint).IsNil() {
			t.Errorf("hint %d misleads", hint)
		}
	}
}
