package workload

import (
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// Penetration reads keys that no row has, so that every read passes a plain cache.
type Penetration struct {
	Pool      *units.Count `yaml:"pool" min:"1" max:"1e12" doc:"draws from this many keys; by default no key is repeated"`
	Malformed units.Ratio  `yaml:"malformed" default:"0%" doc:"the share of its keys that a check of the id's form would turn away"`
}

const unknownIDs = rows.FirstMalformedID - rows.FirstUnknownID

func (*Penetration) traits() traits { return traits{mix: Mix{Read: 1}, hostile: true} }

func (p *Penetration) picker(_ uint64, source *random.Source) idPicker {
	ids := newShuffle(unknownIDs, random.New(source.Uint64(), "unknown ids"))
	var sent uint64
	return func(source *random.Source) (uint64, bool) {
		nth := sent % unknownIDs
		sent++
		if p.Pool != nil {
			nth = source.Below(uint64(*p.Pool))
		}
		// Multiples of the golden ratio give even a small pool its share of malformed keys.
		if float64(nth*0x9e3779b97f4a7c15>>11)*0x1p-53 < float64(p.Malformed) {
			return rows.FirstMalformedID + ids.forward(nth), true
		}
		return rows.FirstUnknownID + ids.forward(nth), true
	}
}

// keys returns how many keys it asks for.
func (p *Penetration) keys() uint64 {
	if p.Pool != nil {
		return uint64(*p.Pool)
	}
	return unknownIDs
}
