package workload

import "github.com/cachedrill/cachedrill/internal/random"

// Scan reads the starting rows in the order of their ids, as a crawler or an export does.
type Scan struct {
	Repeat bool `yaml:"repeat" default:"false" doc:"starts again after the last key, instead of stopping"`
}

func (s *Scan) traits() traits { return traits{mix: Mix{Read: 1}, hostile: true, oneOff: !s.Repeat} }

func (s *Scan) check(stream Stream, m *problems) {
	m.when(stream.Clients > 0 && !s.Repeat, "clients", "clients never stop asking: give the scan a rate, or repeat: true")
}

func (s *Scan) picker(keys uint64, _ *random.Source) idPicker {
	var next uint64
	return func(*random.Source) (uint64, bool) {
		if next == keys {
			if !s.Repeat {
				return 0, false
			}
			next = 0
		}
		next++
		return next - 1, true
	}
}
