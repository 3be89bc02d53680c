package results

import "math"

// Live says that results came from real stores, and holds the simulation of the same scenario.
type Live struct {
	Cache        string `json:"cache"`
	DB           string `json:"db"`
	OwnCacheTime bool   `json:"own_cache_time"` // the server kept its own latency, in place of the scenario's
	OwnDBTime    bool   `json:"own_db_time"`
	Strategies   []Twin `json:"strategies"` // one for each of Results.Strategies
}

// Twin is what goes with a strategy's live runs.
type Twin struct {
	Name      string  `json:"name"`
	Simulated Metrics `json:"simulated"`
	Lags      []Lag   `json:"lags"` // one for each seed
}

// Lag is how long after their intended arrival a run's requests were sent.
type Lag struct {
	Mean      float64 `json:"mean"`
	Max       float64 `json:"max"`
	LateShare float64 `json:"late_share"` // of requests whose lag was over LateAfter
}

// LateAfter is the lag at which a request counts as late.
const LateAfter = 0.005

// FellBehind is the first warning of results in which a run did not keep up.
const FellBehind = "The load generator could not keep up, so latencies include its delay and requests came in bursts. Lower the rate, or free this machine."

// KeptUp reports whether at most one request in a hundred was late.
func (l Lag) KeptUp() bool { return l.LateShare <= 0.01 }

// Agreement is how a live figure stands to the simulated one.
type Agreement string

// The agreements. Only three metrics have a tolerance.
const (
	Unjudged  Agreement = ""
	Agrees    Agreement = "agree"
	Disagrees Agreement = "disagree"
	TooFew    Agreement = "too few to tell"
)

// EnoughStale is how many stale reads one side needs for the stale ratios to be compared.
const EnoughStale = 100

// Judged lists the metrics that have a tolerance.
var Judged = []string{"hit_ratio", "db_qps_mean", "stale_ratio"}

// Agreement compares a live metric with the simulated one: the hit ratio must be within 0.01, the
// queries within 5%, and the stale ratio within a factor of 1.5. Stale ratios that are further
// apart disagree only if their intervals do not overlap, or one seed gave none.
func (t Twin) Agreement(live Metrics, name string) Agreement {
	real, model := float64(live.Get(name).Mean), float64(t.Simulated.Get(name).Mean)
	var within bool
	switch name {
	case "hit_ratio":
		within = math.Abs(real-model) <= 0.01
	case "db_qps_mean":
		within = math.Abs(real-model) <= 0.05*model
	case "stale_ratio":
		if max(live.Get("stale_reads").Total(), t.Simulated.Get("stale_reads").Total()) < EnoughStale {
			return TooFew
		}
		within = max(real, model) <= 1.5*min(real, model)
		// One late fill on a hot key makes hundreds of stale reads. The intervals allow for such clumps.
		if a, b := live.Get(name), t.Simulated.Get(name); !within && a.Low <= b.High && b.Low <= a.High {
			return TooFew
		}
	default:
		return Unjudged
	}
	switch {
	case math.IsNaN(real) && math.IsNaN(model):
		return TooFew
	case within:
		return Agrees
	}
	return Disagrees
}
