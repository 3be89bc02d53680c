package workload

import (
	"math"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Data is one kind of row.
type Data struct {
	Name      string                             `yaml:"name" doc:"what streams and conditions call it"`
	Keys      units.Count                        `yaml:"keys" default:"100k" min:"1" max:"1e12" doc:"how many rows there are at the start"`
	ValueSize units.Distribution[units.Bytes]    `yaml:"value_size" default:"1KiB" doc:"the size of a row's value, fixed for each key"`
	Stock     units.Count                        `yaml:"stock" default:"1000" min:"0" doc:"each row's starting number, which take counts down"`
	Read      *units.Distribution[time.Duration] `yaml:"read" doc:"the time of a query for it, in place of db.read"`
	Write     *units.Distribution[time.Duration] `yaml:"write" doc:"the time of a write to it, in place of db.write"`
	BuiltFrom []Source                           `yaml:"built_from" doc:"makes it a derived kind, such as lists or pages: what each of its keys shows"`

	recorded *recordedRows // of its traces, or nil
}

// IndexOf returns the index of the kind of data with a name, or of the first if none has it.
func IndexOf(all []Data, name string) int {
	return max(0, slices.IndexFunc(all, func(d Data) bool { return d.Name == name }))
}

// Check refuses sizes that an entry cannot have, and a write time that no query has.
func (d Data) Check() error {
	if d.Derived() && d.Write != nil {
		return units.Blame("write", "a derived kind is only read")
	}
	if d.ValueSize.Check() == nil && d.ValueSize.Inverse()(0.9999) > math.MaxUint32 {
		return units.Blame("value_size", "values must stay below 4GiB")
	}
	return nil
}
