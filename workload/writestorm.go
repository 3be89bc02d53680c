package workload

import "github.com/cachedrill/cachedrill/units"

// WriteStorm updates the most popular rows, so that their entries never stay and their locks queue.
type WriteStorm struct {
	Keys units.Count `yaml:"keys" default:"10" min:"1" doc:"how many of the most popular keys"`
}

func (w *WriteStorm) traits() traits { return traits{mix: Mix{Update: 1}, keys: w.Keys} }

func (*WriteStorm) check(stream Stream, m *problems) {
	m.when(stream.mix().changes() == 0, "mix", "a write storm needs writes; for reads alone, use hot-key")
}
