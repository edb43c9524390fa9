// Package traffic makes up a project's events: valid ones from a schema alone,
// and lifelike ones from the `traffic` sections of weir.yaml. The same seed and
// start give the same events. Times are in epoch milliseconds.
package traffic

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/yamldoc"
)

// Rates are in events per second.
const (
	DefaultRate = 10
	MaxRate     = 10_000_000
)

// A Plan is the checked traffic of a project. It is never changed.
type Plan struct {
	Project *project.Project
	// models is by the input's index.
	models []*model
}

// Shares are the parts of an input's events, from 0 to 1, that go wrong on their way.
type Shares struct{ OutOfOrder, Late, Duplicate, Malformed float64 }

type model struct {
	in     *project.Input
	rate   float64
	rhythm rhythm
	shares Shares
	keys   keys
	// row makes an event that starts no journey.
	row      rowMaker
	journeys []journey
}

type reader struct {
	yamldoc.Reader
	*Plan
	populations map[string]*population
}

// Read checks the traffic sections of a project. Errors are diag.Problems.
func Read(p *project.Project) (*Plan, error) {
	r := &reader{Plan: &Plan{Project: p}, populations: map[string]*population{}}
	for _, in := range p.Inputs {
		r.models = append(r.models, r.model(in))
	}
	r.settlePopulations()
	// Fields and journeys may name the populations and fields of any input.
	for _, m := range r.models {
		n := m.in.Traffic
		m.row, m.journeys = r.row(m, nil, n.Get("fields")), r.journeys(m, n.Get("journeys"))
	}
	return r.Plan, r.Problems.Err()
}

func (r *reader) model(in *project.Input) *model {
	m, n := &model{in: in}, in.Traffic
	r.Keys(n, "rate", "daily", "weekly", "bursts", "keys", "fields", "journeys", "out_of_order", "late", "duplicate", "malformed")
	if rate := n.Get("rate"); rate != nil {
		var err error
		if m.rate, err = ParseRate(r.Text(rate)); rate.Kind == yamldoc.Scalar {
			r.Problems.Include(rate.Place, err)
		}
	} else if !in.IsTable {
		m.rate = DefaultRate
	}
	m.rhythm, m.keys = r.rhythm(n), r.keys(n.Get("keys"))
	m.shares = Shares{r.share(n.Get("out_of_order")), r.share(n.Get("late")), r.share(n.Get("duplicate")), r.share(n.Get("malformed"))}
	if s := m.shares; s.OutOfOrder+s.Late+s.Malformed > 1+tolerance {
		r.Fail(n, "out_of_order, late and malformed add up to more than 100%")
	}
	if late := cmp.Or(n.Get("late"), n.Get("out_of_order")); late != nil && !in.HasWatermark {
		r.Fail(late, fmt.Sprintf(`%q has no "lateness", so none of its rows can be late or out of order`, in.Name))
	}
	return m
}

// tolerance forgives the rounding in a sum of shares.
const tolerance = 1e-9

var rateForm = regexp.MustCompile(`^([0-9][0-9_]*(?:\.[0-9]+)?) *(?:/ *([smhd]))?$`)

// ParseRate reads "50/s", "300/m", "2/h" or "1/d" as events per second, which
// a number alone is too.
func ParseRate(text string) (float64, error) {
	parts := rateForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, fmt.Errorf("expected a rate like 50/s, 300/m or 2/h, found %s", diag.Quote(text))
	}
	count, _ := strconv.ParseFloat(strings.ReplaceAll(parts[1], "_", ""), 64) // too many digits give infinity
	period, _ := calendar.ParseDuration("1" + cmp.Or(parts[2], "s"))
	rate := count * float64(calendar.Second) / float64(period)
	return rate, CheckRate(rate)
}

// CheckRate refuses a rate that no generator can have.
func CheckRate(perSecond float64) error {
	if perSecond >= 0 && perSecond <= MaxRate {
		return nil
	}
	return fmt.Errorf("a rate is from 0 to %d events a second", MaxRate)
}

func (r *reader) share(n *yamldoc.Node) float64 {
	text := r.Text(n)
	if n == nil || n.Kind != yamldoc.Scalar {
		return 0
	}
	digits, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if isPercent {
		share /= 100
	}
	if err == nil && share >= 0 && share <= 1 {
		return share
	}
	r.Fail(n, "expected a share from 0% to 100%, found "+diag.Quote(text))
	return 0
}

// factor reads a weight or a multiplier.
func (r *reader) factor(n *yamldoc.Node) float64 {
	const greatest = 1e9
	text := r.Text(n)
	if n == nil || n.Kind != yamldoc.Scalar {
		return 1
	}
	factor, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || math.IsNaN(factor) || factor < 0 || factor > greatest {
		r.Fail(n, "expected a number from 0 to 1000000000, found "+diag.Quote(text))
		return 1
	}
	if strings.HasSuffix(text, "%") {
		return factor / 100
	}
	return factor
}

// count reads a whole number from 1 to most.
func (r *reader) count(n *yamldoc.Node, most, otherwise int64) int64 {
	before := len(r.Problems)
	count := r.Int(n)
	if count >= 1 && count <= most {
		return count
	}
	if n != nil && len(r.Problems) == before {
		r.Fail(n, fmt.Sprintf("expected a number from 1 to %d, found %d", most, count))
	}
	return otherwise
}

// span reads a duration above zero.
func (r *reader) span(n *yamldoc.Node) int64 {
	return max(r.Positive(n, r.Duration, "it must be longer than zero"), 1)
}
