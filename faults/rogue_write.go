package faults

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

var rogueWriteKind = Kind{
	Name:    "rogue-write",
	Summary: "Rows change or vanish in the database behind the service's back. Only the change log sees it.",
	New:     func() Options { return &rogueWrite{} },
}

type rogueWrite struct {
	Rate units.Rate `yaml:"rate" default:"10/s" above:"0" max:"1000000" doc:"rows changed, evenly spaced"`
	Op   string     `yaml:"op" default:"update" choices:"update,delete" doc:"what happens to them"`
	Keys string     `yaml:"keys" default:"popular" choices:"popular,uniform" doc:"rows drawn as the traffic draws them, or any row alike"`
	Data *string    `yaml:"data" doc:"the kind of data; the first unless given"`
}

func (f *rogueWrite) fit(shape Shape) error {
	if shape.Far {
		return errNoPrimary
	}
	if f.Data != nil && !slices.Contains(shape.Data, *f.Data) {
		return units.Blame("data", "there is no data named %q", *f.Data)
	}
	for _, name := range shape.Derived {
		if name == cmp.Or(f.flow().Data, shape.Data[0]) {
			return units.Blame("data", "%q is built from other data and is only read; name the kind whose rows change", name)
		}
	}
	return nil
}

func (f *rogueWrite) Inject(target Target, o *Occurrence) {
	if o.ended {
		return
	}
	flow := f.flow()
	target.Tamper(flow.Data, flow.Popular, f.Op == "delete")
	o.affected(1)
	gap := min(float64(time.Second)/float64(f.Rate), float64(units.Never))
	target.After(time.Duration(gap), func() { f.Inject(target, o) })
}

func (f *rogueWrite) flow() RogueWrites {
	flow := RogueWrites{Rate: float64(f.Rate), Popular: f.Keys == "popular"}
	if f.Data != nil {
		flow.Data = *f.Data
	}
	return flow
}

func (f *rogueWrite) addTo(sum *Summary) { sum.RogueWrites = append(sum.RogueWrites, f.flow()) }
