package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
	"github.com/weirlab/weir/generators"
)

const (
	defaultPopulation = "default"
	defaultSize       = 1000
	maxSize           = 100_000_000
)

var populationForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// A population is a set of keys that inputs can share. No scenario would choose one of them.
type population struct {
	// prefix starts a key that is text, and first is the least that is a number.
	prefix      string
	first, size int64
}

// A member is one key of a population.
type member struct {
	*population
	number int64
}

func (m member) as(kind value.Kind) value.Value {
	if kind == value.Int {
		return value.OfInt(m.first + m.number)
	}
	var text [64]byte
	return value.OfString(string(strconv.AppendInt(append(text[:0], m.prefix...), m.number, 10)))
}

// keys say how an input draws from its population. The hot keys are the first ones.
type keys struct {
	*population
	hot      int64
	hotShare float64
}

func (k keys) draw(random *rand.Rand) member {
	if k.hot > 0 && random.Float64() < k.hotShare {
		return member{k.population, random.Int64N(k.hot)}
	}
	return member{k.population, random.Int64N(k.size)}
}

func (r *reader) keys(n *yamldoc.Node) (k keys) {
	r.Keys(n, "population", "size", "hot")
	name := cmp.Or(r.Text(n.Get("population")), defaultPopulation)
	if !populationForm.MatchString(name) {
		r.Fail(n.Get("population"), diag.Quote(name)+` cannot name a population; start with a letter, and use letters, digits and "_"`)
	}
	if r.populations[name] == nil {
		r.populations[name] = &population{prefix: generators.StrangerPrefix}
		if name != defaultPopulation {
			r.populations[name].prefix += name + "-"
		}
	}
	k.population = r.populations[name]
	size := r.count(n.Get("size"), maxSize, k.size)
	if k.size != 0 && k.size != size {
		r.Fail(n.Get("size"), fmt.Sprintf("the population %q already has the size %d; state it once, or name another population", name, k.size))
	}
	k.size = size
	if hot := n.Get("hot"); r.Keys(hot, "count", "share") {
		k.hot, k.hotShare = r.count(r.Require(hot, "count"), maxSize, 0), r.share(r.Require(hot, "share"))
	}
	return k
}

// settlePopulations gives each population its size and its own range of numbers.
func (r *reader) settlePopulations() {
	var total int64
	for _, name := range slices.Sorted(maps.Keys(r.populations)) {
		p := r.populations[name]
		p.first, p.size = generators.FirstStranger+total, cmp.Or(p.size, defaultSize)
		total += p.size
	}
	for _, m := range r.models {
		switch n := m.in.Traffic.Get("keys"); {
		case m.keys.hot > m.keys.size:
			r.Fail(n.Get("hot"), fmt.Sprintf("there are more hot keys than the %d of the population", m.keys.size))
		case total > generators.StrangerCount && n.Get("size") != nil:
			r.Fail(n.Get("size"), fmt.Sprintf("all populations together can have %d keys, and these have %d", generators.StrangerCount, total))
		}
	}
}

func canHoldMember(t *value.Type) bool {
	return t.Kind == value.Int || t.Kind == value.String && t.Symbols == nil
}
