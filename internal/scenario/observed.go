package scenario

import (
	"errors"

	"github.com/cachedrill/cachedrill/units"
)

// Observed is what production shows today, on an ordinary day.
type Observed struct {
	Strategy  string       `yaml:"strategy" doc:"the strategy that production runs; needed if there are several"`
	HitRatio  *units.Ratio `yaml:"hit_ratio" doc:"hits over reads"`
	DBQPSMean *units.Rate  `yaml:"db_qps_mean" doc:"the service's own queries, reads and writes"`
}

// Check refuses an observation without a figure.
func (o Observed) Check() error {
	if o.HitRatio == nil && o.DBQPSMean == nil {
		return errors.New("give hit_ratio, db_qps_mean or both")
	}
	return nil
}

func (r *reader) checkObserved(s *Scenario) {
	for i := range s.Observed {
		switch o, path := &s.Observed[i], join("observed", i); {
		case !r.sound(path) || len(s.Strategies) == 0:
		case o.Strategy != "":
			r.resolve(join(path, "strategy"), "strategy", &o.Strategy, s.StrategyNames())
		case len(s.Strategies) == 1:
			o.Strategy = s.Strategies[0].Name
		default:
			r.failAt(path, "observed: with several strategies, name the one that production runs: strategy: %s", s.Strategies[0].Name)
		}
	}
}
