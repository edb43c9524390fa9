package preprod

import (
	"github.com/weirlab/weir/generators/traffic"
)

// A Rate is how many events a generator starts in a second. Its rhythm multiplies
// that, and journeys add to it.
type Rate struct {
	Source    string  `json:"source"`
	PerSecond float64 `json:"per_second"`
}

// Rates returns the rate of each source, and of each table that has traffic.
func (e *Environment) Rates() (rates []Rate) {
	e.feeder.Adjust(func(s *traffic.Stream) {
		for _, in := range e.Project.Inputs {
			if !in.IsTable || in.Traffic != nil || s.Rate(in) > 0 {
				rates = append(rates, Rate{in.Name, s.Rate(in)})
			}
		}
	})
	return rates
}

// SetRate changes the rate of a source or table. At 0 it still has pings.
func (e *Environment) SetRate(source string, perSecond float64) error {
	in, err := e.Project.FindInput(source)
	if err == nil {
		err = traffic.CheckRate(perSecond)
	}
	if err == nil {
		e.feeder.Adjust(func(s *traffic.Stream) { s.SetRate(in, perSecond) })
	}
	return err
}
