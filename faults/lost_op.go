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
		lose := func(op string, lost *Chance) {
			if slices.Contains(f.Ops, op) {
				lost.set(o, float64(f.Chance))
			}
		}
		lose("get", &c.LostGets)
		lose("set", &c.LostSets)
		lose("delete", &c.LostDeletes)
	}
}

func (f *lostOp) addTo(sum *Summary) {
	sum.SomeNodes = sum.SomeNodes || f.Nodes != nil || f.Racks != nil || f.Role != nil
	for op, chance := range map[string]*float64{"get": &sum.LostGets, "set": &sum.LostSets, "delete": &sum.LostDeletes} {
		if slices.Contains(f.Ops, op) {
			*chance = either(*chance, float64(f.Chance))
		}
	}
}
