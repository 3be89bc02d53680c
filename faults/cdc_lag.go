package faults

import "time"

var cdcLagKind = Kind{
	Name:    "cdc-lag",
	Summary: "The change log's consumers fall further behind.",
	New:     func() Options { return &cdcLag{} },
}

type cdcLag struct {
	Extra time.Duration `yaml:"extra" default:"5s" above:"0s" doc:"added to db.change_lag"`
}

func (f *cdcLag) Inject(target Target, o *Occurrence) { target.Conditions().ChangeLag.set(o, f.Extra) }

func (f *cdcLag) addTo(sum *Summary) { sum.ChangeLag += f.Extra }
