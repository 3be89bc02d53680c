package results

// Service is what fit found of a running service. Rates are per second.
type Service struct {
	Sources []Source       `json:"sources"`
	Kinds   []ServiceKind  `json:"kinds"`
	Checks  []ServiceCheck `json:"checks"` // nil if no file shows how the cache does
	Answers []Answer       `json:"answers"`
	Models  int            `json:"models"`  // that fit, and so make the answers' ranges
	Measure string         `json:"measure"` // what would narrow them most, if they are wide
	Notes   []string       `json:"notes"`
}

// Source is a file or a server that was read.
type Source struct {
	Name  string `json:"name"`
	Holds string `json:"holds"`
}

// ServiceKind is the keys of one main prefix.
type ServiceKind struct {
	Name     string  `json:"name"`
	Reads    float64 `json:"reads"`
	Writes   float64 `json:"writes"`
	Keys     float64 `json:"keys"`
	Exponent Number  `json:"exponent"` // null if they do not follow Zipf's law
	Size     float64 `json:"size"`     // the mean
	TTL      Number  `json:"ttl"`      // null for none
}

// The figures of a ServiceCheck.
const (
	HitRatioCheck  = "hit ratio"
	MissesCheck    = "misses"
	EntriesCheck   = "entries"
	MemoryCheck    = "memory"
	EvictionsCheck = "evictions"
)

// ServiceCheck sets a figure from production beside the scenario's.
type ServiceCheck struct {
	Metric   string  `json:"metric"`
	Observed float64 `json:"observed"`
	Fitted   float64 `json:"fitted"`
	Close    bool    `json:"close"`
}

// Answer is the scenario's misses after a change, and their range over all the models that fit.
type Answer struct {
	Question string  `json:"question"`
	Reads    float64 `json:"reads"`
	Misses   float64 `json:"misses"`
	Fewest   float64 `json:"fewest"`
	Most     float64 `json:"most"`
}
