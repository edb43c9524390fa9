package schema

import (
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine/value"
)

// A closeness says how well a reader's type suits what a writer's has written.
type closeness int

const (
	unfit closeness = iota
	// rounded is a number that is read as a float.
	rounded
	// widened is a number that is read as a decimal.
	widened
	// recounted and reinterpreted have a logical type on one side only. The
	// former is an int on one side and a long on the other.
	recounted
	reinterpreted
	// fewerSymbols is another enum, which lacks some of the writer's symbols.
	fewerSymbols
	sameKind
	sameBase
	sameName
	sameFullName
)

// closenessOf goes beyond the specification, and converts where nothing is lost,
// since `fields` must read whatever schema a producer registered.
func closenessOf(w, r *node) closeness {
	isEitherPlain := w.isPlain() || r.isPlain()
	switch {
	case w.kind == r.kind && w.base == r.base:
		return closenessOfNames(w, r)
	case w.kind == r.kind:
		return sameKind
	case w.isYear && !r.kind.IsNumber():
		return unfit
	case w.isPlain() && w.base == r.base && r.kind == value.Decimal && !r.canTellScaleOf(w):
		return unfit
	case isEitherPlain && w.base == r.base && w.size == r.size:
		return reinterpreted
	case isEitherPlain && kindOfBase[w.base] == value.Int && kindOfBase[r.base] == value.Int:
		return recounted
	case w.kind.IsNumber() && r.kind == value.Decimal:
		return widened
	case w.kind.IsNumber() && r.kind == value.Float:
		return rounded
	default:
		return unfit
	}
}

// canTellScaleOf reports whether the decimal n can read w, which has no logical type.
func (n *node) canTellScaleOf(w *node) bool {
	return !n.isAssumed && (n.packing != scaleBefore || w.hasScaleAndValue())
}

func closenessOfNames(w, r *node) closeness {
	switch {
	case w.fullName == r.fullName:
		return sameFullName
	case slices.Contains(r.names, w.names[0]):
		return sameName
	case len(r.fields) > 0 && !slices.ContainsFunc(w.fields, r.reads):
		// It would pass for a record whose fields are all nil.
		return unfit
	case slices.ContainsFunc(w.symbols, func(symbol string) bool { return !slices.Contains(r.symbols, symbol) }):
		return fewerSymbols
	default:
		return sameBase
	}
}

// reads reports whether the record n has a field for one of a writer's.
func (n *node) reads(written *nodeField) bool {
	return slices.ContainsFunc(n.fields, func(f *nodeField) bool { return slices.Contains(f.names, written.names[0]) })
}

// planBranch reads what w wrote as the branch of the union r that suits it best.
// Where names do not tell records apart, their fields do.
func (pl *planner) planBranch(w, r *node) (*plan, error) {
	closest := closestBranches(w, r)
	err := fmt.Errorf("%s was written where %v is expected", w.label(), r)
	failed := &plan{op: opFail, err: err}
	for _, branch := range closest {
		isLost := func(f *nodeField) bool {
			return !branch.reads(f) && slices.ContainsFunc(closest, func(other *node) bool { return other.reads(f) })
		}
		if slices.ContainsFunc(w.fields, isLost) {
			continue
		}
		p, err := pl.plan(w, branch)
		if err == nil {
			return p, nil
		}
		failed = p
	}
	return failed, failed.err
}

// closestBranches returns the branches of r that suit w best, the smallest first.
func closestBranches(w, r *node) (closest []*node) {
	best := rounded
	for _, branch := range r.branches {
		own := closenessOf(w, branch)
		if own > best {
			best, closest = own, nil
		}
		if own == best {
			closest = append(closest, branch)
		}
	}
	slices.SortStableFunc(closest, func(a, b *node) int { return len(a.fields) - len(b.fields) })
	return closest
}
