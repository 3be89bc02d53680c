package results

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
