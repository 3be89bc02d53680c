package workload

import "github.com/cachedrill/cachedrill/units"

// BigKey reads a few rows with large values, which hold up everything behind them on their node.
// The rows are large throughout the run, and unpopular, so that other streams seldom meet them.
type BigKey struct {
	Keys units.Count `yaml:"keys" default:"3" min:"1" doc:"how many keys"`
	Size units.Bytes `yaml:"size" default:"5MiB" min:"1B" max:"2GiB" doc:"the size of each value"`
}

func (b *BigKey) traits() traits {
	return traits{mix: Mix{Read: 1}, keys: b.Keys, cold: true, size: b.Size}
}
