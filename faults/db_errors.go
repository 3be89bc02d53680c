package faults

import (
	"slices"

	"github.com/cachedrill/cachedrill/units"
)

var dbErrorsKind = Kind{
	Name:    "db-errors",
	Summary: "Queries take their time and then fail by chance, changing nothing.",
	New:     func() Options { return &dbErrors{} },
}

type dbErrors struct {
	Chance units.Ratio `yaml:"chance" default:"10%" doc:"for each query"`
	Ops    []string    `yaml:"ops" default:"[read, write]" choices:"read,write" doc:"which queries"`
}

func (f *dbErrors) fit(shape Shape) error {
	if shape.Far && !slices.Contains(f.Ops, "read") {
		return errNoPrimary
	}
	return nil
}

func (f *dbErrors) Inject(target Target, o *Occurrence) {
	if slices.Contains(f.Ops, "read") {
		target.Conditions().ReadErrors.set(o, float64(f.Chance))
	}
	if slices.Contains(f.Ops, "write") {
		target.Conditions().WriteErrors.set(o, float64(f.Chance))
	}
}

func (f *dbErrors) addTo(sum *Summary) {
	for op, chance := range map[string]*float64{"read": &sum.ReadErrors, "write": &sum.WriteErrors} {
		if slices.Contains(f.Ops, op) {
			*chance = either(*chance, float64(f.Chance))
		}
	}
}
