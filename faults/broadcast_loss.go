package faults

import "github.com/cachedrill/cachedrill/units"

var broadcastLossKind = Kind{
	Name:    "broadcast-loss",
	Summary: "Broadcasts to other instances vanish. Ordered ones wait until it is over.",
	New:     func() Options { return &broadcastLoss{} },
}

type broadcastLoss struct {
	Chance units.Ratio `yaml:"chance" default:"100%" doc:"for each message and receiver"`
}

func (f *broadcastLoss) Inject(target Target, o *Occurrence) {
	target.Conditions().BroadcastLoss.set(o, float64(f.Chance))
}

func (f *broadcastLoss) addTo(sum *Summary) {
	sum.LostBroadcasts = either(sum.LostBroadcasts, float64(f.Chance))
}
