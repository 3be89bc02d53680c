package workload

import "github.com/cachedrill/cachedrill/units"

// HotKey spreads a stream evenly over a few rows, which loads the nodes that hold them.
type HotKey struct {
	Keys units.Count `yaml:"keys" default:"1" min:"1" doc:"how many keys"`
	New  bool        `yaml:"new" default:"false" doc:"takes rows that were unpopular until now, instead of the most popular"`
}

func (h *HotKey) traits() traits { return traits{mix: Mix{Read: 1}, keys: h.Keys, cold: h.New} }
