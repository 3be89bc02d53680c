package faults

import "github.com/cachedrill/cachedrill/units"

var massExpiryKind = Kind{
	Name: "mass-expiry", Instant: true,
	Summary: "Entries expire at one instant. One that has a logical expiry stays, as expired; one without a ttl is spared.",
	New:     func() Options { return &massExpiry{} },
}

type massExpiry struct {
	NodePlace
	Share units.Ratio `yaml:"share" default:"100%" above:"0" doc:"of the entries"`
}

func (f *massExpiry) Inject(target Target, o *Occurrence) {
	for _, node := range target.Nodes(f.NodePlace) {
		o.affected(node.Expire(float64(f.Share)))
	}
}
