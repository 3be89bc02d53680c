package results

// Trace sums up a recorded trace.
type Trace struct {
	Name    string   `json:"name"`
	Format  string   `json:"format"`
	Columns string   `json:"columns,omitempty"` // of a table: what was read from which
	Reads   int64    `json:"reads"`
	Writes  int64    `json:"writes"`
	Deletes int64    `json:"deletes"`
	Fills   int64    `json:"fills"`
	Keys    int64    `json:"keys,omitempty"` // distinct; a replay counts them only if it needs to
	Notes   []string `json:"notes"`
}

// Requests counts what clients asked for, which fills are not.
func (t Trace) Requests() int64 { return t.Reads + t.Writes + t.Deletes }

// Replay is what the replay command found.
type Replay struct {
	Format  int      `json:"format"`
	Trace   Trace    `json:"trace"`
	Sample  float64  `json:"sample"`
	Results []Misses `json:"results"`
	Curve   []Misses `json:"curve,omitempty"` // of LRU, the last with room for every key
	Targets []Target `json:"targets,omitempty"`
}

// ByPolicy returns the Results of each policy, which stand together.
func (r *Replay) ByPolicy() (policies [][]Misses) {
	for i, m := range r.Results {
		if i == 0 || m.Policy != r.Results[i-1].Policy {
			policies = append(policies, nil)
		}
		policies[len(policies)-1] = append(policies[len(policies)-1], m)
	}
	return policies
}

// Misses is how one policy did at one capacity. Its requests are the trace's reads.
type Misses struct {
	Policy        string  `json:"policy"`
	Capacity      int64   `json:"capacity"`
	Unit          string  `json:"unit"`            // entries or bytes
	Share         float64 `json:"share,omitempty"` // of the distinct keys, if the capacity was given so
	Requests      int64   `json:"requests"`
	Misses        int64   `json:"misses"`
	MissRatio     float64 `json:"miss_ratio"`
	ByteMissRatio Number  `json:"byte_miss_ratio"`
}

// Target is the least LRU cache that reaches a hit ratio, or null if none does.
type Target struct {
	HitRatio float64 `json:"hit_ratio"`
	Entries  Number  `json:"entries"`
	Bytes    Number  `json:"bytes"`
}

// Fit is what the fit command found. Times are seconds.
type Fit struct {
	Format    int         `json:"format"`
	Trace     Trace       `json:"trace"`
	Duration  Number      `json:"duration"`
	Rate      FitRate     `json:"rate"`
	Zipf      FitZipf     `json:"zipf"`
	SeenOnce  int64       `json:"keys_seen_once"`
	Sizes     *FitSizes   `json:"sizes"`
	TTLs      []FitTTL    `json:"ttls"`
	HotKeys   []FitKey    `json:"hot_keys"`
	BigKeys   []FitKey    `json:"big_keys"`
	Prefixes  []FitPrefix `json:"prefixes"`
	Curve     FitCurve    `json:"curve"`
	Groups    int         `json:"groups"`    // the scenario's kinds of data
	Simulated int64       `json:"simulated"` // the requests in each run behind Checks
	Checks    []FitCheck  `json:"checks"`
	Close     bool        `json:"close"` // the curve and all checks are
	Scenario  string      `json:"scenario"`
	Stream    string      `json:"stream"` // the line of a scenario that plays the trace itself

	// Service is set if the scenario is of a running service. Checks is then nil, and there may be no trace.
	Service *Service `json:"service,omitempty"`
}

// HasTrace reports whether one of the files was a trace.
func (f *Fit) HasTrace() bool { return f.Service == nil || f.Trace.Name != "" }

// FitRate is requests per second, with a point for each step.
type FitRate struct {
	Mean   Number    `json:"mean"`
	Peak   Number    `json:"peak"`
	Step   float64   `json:"step"`
	Points []float64 `json:"points"`
}

// FitZipf is the law that fits best, with the counts of some ranks in the trace and under the law.
type FitZipf struct {
	Exponent float64   `json:"exponent"`
	Keys     int64     `json:"keys"` // with those that the trace was too short to show
	Ranks    []float64 `json:"ranks"`
	Counts   []float64 `json:"counts"`
	Fitted   []float64 `json:"fitted"`
}

// FitSizes describes the keys whose size is known, each once.
type FitSizes struct {
	Keys int64   `json:"keys"`
	Mean float64 `json:"mean"`
	Min  int64   `json:"min"`
	P50  int64   `json:"p50"`
	P75  int64   `json:"p75"`
	P90  int64   `json:"p90"`
	P99  int64   `json:"p99"`
	Max  int64   `json:"max"`
}

// FitTTL is a TTL, with its share of all that were set.
type FitTTL struct {
	TTL   float64 `json:"ttl"`
	Share float64 `json:"share"`
}

// FitKey is one key. Its size is the largest seen, or 0 if unknown.
type FitKey struct {
	Key      string `json:"key"`
	Requests int64  `json:"requests"`
	Size     int64  `json:"size"`
}

// FitPrefix is the keys that start alike.
type FitPrefix struct {
	Prefix   string `json:"prefix"`
	Keys     int64  `json:"keys"`
	Requests int64  `json:"requests"`
	Bytes    int64  `json:"bytes"`
	Hottest  FitKey `json:"hottest"`
	Biggest  FitKey `json:"biggest"`
}

// CloseHitRatio is the difference in hit ratio up to which a fitted scenario may stand in for its trace.
const CloseHitRatio = 0.02

// FitCurve compares LRU's miss ratios on the trace and on the fitted scenario's requests.
type FitCurve struct {
	Entries []float64 `json:"entries"`
	Trace   []float64 `json:"trace"`
	Fitted  []float64 `json:"fitted"`

	// The same for capacities in bytes, if the values differ in size.
	Bytes         []float64 `json:"bytes,omitempty"`
	TraceByBytes  []float64 `json:"trace_by_bytes,omitempty"`
	FittedByBytes []float64 `json:"fitted_by_bytes,omitempty"`

	Distance float64 `json:"distance"` // the largest difference
	Close    bool    `json:"close"`
}

// FitCheck compares one figure of the trace with that of the fitted scenario in the simulator. Each is a ratio.
type FitCheck struct {
	Metric    string `json:"metric"`
	Condition string `json:"condition"`
	Trace     Number `json:"trace"`
	Fitted    Number `json:"fitted"`
	Close     bool   `json:"close"`
}
