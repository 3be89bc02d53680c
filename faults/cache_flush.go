package faults

import "github.com/cachedrill/cachedrill/units"

var cacheFlushKind = Kind{
	Name: "cache-flush", Instant: true,
	Summary: "Entries are dropped at one instant.",
	New:     func() Options { return &cacheFlush{} },
}

type cacheFlush struct {
	NodePlace
	Share units.Ratio `yaml:"share" default:"100%" above:"0" doc:"of the entries"`
}

func (f *cacheFlush) Inject(target Target, o *Occurrence) {
	for _, node := range target.Nodes(f.NodePlace) {
		o.affected(node.Drop(float64(f.Share)))
	}
}
