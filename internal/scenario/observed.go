package scenario

import (
	"errors"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Observed is what production shows today, on an ordinary day.
type Observed struct {
	Strategy  string       `yaml:"strategy" doc:"the strategy that production runs; needed if there are several"`
	HitRatio  *units.Ratio `yaml:"hit_ratio" doc:"hits over reads"`
	DBQPSMean *units.Rate  `yaml:"db_qps_mean" doc:"the service's own queries, reads and writes"`

	Entries   *units.Count `yaml:"entries" min:"0" doc:"keys in the shared cache, as DBSIZE counts them"`
	Memory    *units.Bytes `yaml:"memory" doc:"what those entries take, without what an empty server does"`
	Evictions *units.Rate  `yaml:"evictions" doc:"entries that the shared cache drops for room"`

	LatencyMean *time.Duration `yaml:"latency_mean" above:"0s" doc:"of a request's work with the cache and the database"`
	LatencyP50  *time.Duration `yaml:"latency_p50" above:"0s" doc:"its median"`
	LatencyP99  *time.Duration `yaml:"latency_p99" above:"0s" doc:"its 99th percentile"`
}

// Check refuses an observation without a figure.
func (o Observed) Check() error {
	if o == (Observed{Strategy: o.Strategy}) {
		return errors.New("give at least one figure, such as hit_ratio, db_qps_mean or entries")
	}
	return nil
}

func (r *reader) checkObserved(s *Scenario) {
	for i := range s.Observed {
		switch o, path := &s.Observed[i], join("observed", i); {
		case !r.valid(path) || len(s.Strategies) == 0:
		case o.Strategy != "":
			r.resolve(join(path, "strategy"), "strategy", &o.Strategy, s.StrategyNames())
		case len(s.Strategies) == 1:
			o.Strategy = s.Strategies[0].Name
		default:
			r.failAt(path, "observed: with several strategies, name the one that production runs: strategy: %s", s.Strategies[0].Name)
		}
	}
}
