package workload

import (
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Stampede reads the most popular rows while their cached copies expire, so that every read misses
// until the first reload is back.
type Stampede struct {
	Keys     units.Count    `yaml:"keys" default:"1" min:"1" max:"1M" doc:"how many of the most popular keys"`
	ExpireAt *time.Duration `yaml:"expire_at" min:"0s" doc:"when their entries expire; by default halfway through the stream"`
}

func (s *Stampede) traits() traits { return traits{mix: Mix{Read: 1}, keys: s.Keys, expiry: s.expiry} }

func (s *Stampede) expiry(from, to time.Duration) time.Duration {
	if s.ExpireAt != nil {
		return *s.ExpireAt
	}
	return from + (to-from)/2
}
