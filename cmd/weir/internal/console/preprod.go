package console

import (
	"errors"
	"net/http"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/fakes/preprod"
	"github.com/weirlab/weir/fakes/source"
)

func (c *Console) push(r *http.Request) ([]engine.Position, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	positions, err := c.preprod.Push(r.Context(), r.PathValue("name"), body)
	switch {
	case errors.Is(err, source.ErrNoInput):
		return nil, refuse(http.StatusNotFound, err.Error())
	case errors.Is(err, source.ErrInvalid):
		return nil, refuse(http.StatusUnprocessableEntity, err.Error())
	}
	return positions, err
}

func (c *Console) listRates(*http.Request) ([]preprod.Rate, error) {
	return c.preprod.Rates(), nil
}

type rateChange struct {
	PerSecond *float64 `json:"per_second"`
}

func (c *Console) setRate(r *http.Request) ([]preprod.Rate, error) {
	change, err := readJSON[rateChange](r)
	if err != nil {
		return nil, err
	}
	if change.PerSecond == nil {
		return nil, refuse(http.StatusBadRequest, `give "per_second", a number`)
	}
	if err := c.preprod.SetRate(r.PathValue("source"), *change.PerSecond); err != nil {
		return nil, refuse(http.StatusUnprocessableEntity, err.Error())
	}
	return c.listRates(r)
}

func (c *Console) listFaults(*http.Request) ([]preprod.Fault, error) { return c.preprod.Faults(), nil }

func (c *Console) setFault(r *http.Request) ([]preprod.Fault, error) {
	f, err := readJSON[preprod.Fault](r)
	if err != nil {
		return nil, err
	}
	if f.IsActive {
		err = c.preprod.Inject(f.Kind, f.Target, f.Amount)
	} else {
		err = c.preprod.Heal(f.Kind, f.Target)
	}
	if err != nil {
		return nil, refuse(http.StatusUnprocessableEntity, err.Error())
	}
	return c.listFaults(r)
}
