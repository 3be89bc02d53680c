package faults

import (
	"slices"

	"github.com/cachedrill/cachedrill/units"
)

var lostOpKind = Kind{
	Name:    "lost-op",
	Summary: "Cache commands fail by chance, and do nothing.",
	New:     func() Options { return &lostOp{} },
}

type lostOp struct {
	NodePlace
	Chance units.Ratio `yaml:"chance" default:"1%" doc:"for each command"`
	Ops    []string    `yaml:"ops" default:"[delete, set]" choices:"delete,set,get" doc:"which commands"`
}

func (f *lostOp) Inject(target Target, o *Occurrence) {
	for _, node := range target.Nodes(f.NodePlace) {
		c := node.Conditions()
		for i, lost := range []*Chance{&c.LostGets, &c.LostSets, &c.LostDeletes} {
			if slices.Contains(f.Ops, []string{"get", "set", "delete"}[i]) {
				lost.set(o, float64(f.Chance))
			}
		}
	}
}
