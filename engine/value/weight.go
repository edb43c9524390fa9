package value

const (
	// ItemWeight is what a value weighs beside its text and its items.
	ItemWeight = 16
	// MaxNesting leaves room, below what can be stored, for the lists that windows add.
	MaxNesting = 64
)

// Weight stands for the work of going through v, in bytes. Lists can share their
// items, so that a small value is vast when written out. Counting therefore stops
// above most, and a value that is nested deeper than MaxNesting weighs more than that.
func (v Value) Weight(most int) int { return v.weight(most, MaxNesting) }

func (v Value) weight(most, levels int) int {
	total := ItemWeight + len(v.Str())
	if v.kind != List && v.kind != Map {
		return total
	}
	if levels == 0 {
		return most + 1
	}
	for _, name := range v.Names() {
		total += len(name)
	}
	for _, item := range v.Items() {
		if total > most {
			break
		}
		total += item.weight(most-total, levels-1)
	}
	return total
}
