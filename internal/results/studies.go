package results

// This file holds the results of studies that run a scenario under other settings.

// Brief is how a strategy fared under some settings, without its figures over time.
type Brief struct {
	Name     string      `json:"name"`
	MeetsSLO *bool       `json:"meets_slo"` // nil without an slo
	Decided  *bool       `json:"decided"`   // as for a Strategy
	SLO      []Judgement `json:"slo"`
	Metrics  Metrics     `json:"metrics"`
	Warnings []string    `json:"-"` // a search gathers them in its own results
}

// Meets reports whether there is an slo and it is met, by enough to call it.
func (b Brief) Meets() bool { return b.Standing() == Met }

// Unmet returns the conditions of the slo that are missed or too close to call.
func (b Brief) Unmet() []Judgement { return Those(b.SLO, Missed, TooClose) }

// Sweep is a scenario at every combination of some settings' values.
type Sweep struct {
	Axes   []SweepAxis  `json:"axes"`
	Points []SweepPoint `json:"points"` // the last axis changes fastest
}

// SweepAxis is one varied setting.
type SweepAxis struct {
	Path   string   `json:"path"`
	Values []string `json:"values"`
	// Amounts are the values as numbers of Unit, if this is the only axis and they are quantities of one kind.
	Amounts []float64 `json:"amounts,omitempty"`
	Unit    string    `json:"unit,omitempty"`
}

// SweepPoint is one combination.
type SweepPoint struct {
	Values     []string `json:"values"`
	Strategies []Brief  `json:"strategies"`
}

// Probe is the scenario with one default halved or doubled.
type Probe struct {
	Path    string   `json:"path"`
	Default string   `json:"default"`
	Tried   string   `json:"tried"`
	Changes []string `json:"changes"` // to the verdict, in words
	Largest *Move    `json:"largest"` // of the main figures' moves beyond the noise; nil if none moved
}

// Move is a figure that changed.
type Move struct {
	Strategy string `json:"strategy"`
	Metric   string `json:"metric"`
	From     Number `json:"from"`
	To       Number `json:"to"`
}

// Observation sets a figure from production beside the simulated one.
type Observation struct {
	Strategy  string   `json:"strategy"`
	Metric    string   `json:"metric"`
	Observed  Number   `json:"observed"`
	Simulated Estimate `json:"simulated"` // before the first fault or attack, if the run has such a time
	Agrees    bool     `json:"agrees"`
}

// Limits is what `limit` found.
type Limits struct {
	Name    string  `json:"name"`
	Command string  `json:"command"`
	Path    string  `json:"path"`
	Unit    string  `json:"unit"`
	From    Number  `json:"from"`
	To      Number  `json:"to"`
	Seeds   int     `json:"seeds"` // the fewest at any value
	Results []Limit `json:"results"`

	Warnings []string `json:"warnings"`
	Origin
}

// The outcomes of a search for a limit.
const (
	HoldsBelow   = "holds below"
	HoldsAbove   = "holds above"
	AlwaysHolds  = "always holds"
	NeverHolds   = "never holds"
	NotMonotonic = "not monotonic"
	NeverDecided = string(TooClose) // it clearly holds nowhere, and somewhere it is not clearly missed
)

// Limit is where one strategy stops meeting the slo. Its figures are null unless it has one such place.
type Limit struct {
	Strategy string       `json:"strategy"`
	Outcome  string       `json:"outcome"`
	Limit    Number       `json:"limit"` // the last value that meets it
	Low      Number       `json:"low"`
	High     Number       `json:"high"`
	BrokenBy string       `json:"broken_by"`
	Tried    []LimitPoint `json:"tried"` // in rising order

	Unaffected bool `json:"unaffected,omitempty"` // the setting does not reach this strategy
}

// LimitPoint is one value that the search tried.
type LimitPoint struct {
	Value   Number      `json:"value"`
	Seeds   int         `json:"seeds"`
	Meets   bool        `json:"meets_slo"`
	Decided *bool       `json:"decided"`
	SLO     []Judgement `json:"slo"`
}

// Tuning is what `tune` found.
type Tuning struct {
	Name       string   `json:"name"`
	Command    string   `json:"command"`
	Designs    int      `json:"designs"` // that were tried
	Runs       int      `json:"runs"`
	Exhaustive bool     `json:"exhaustive"` // no design with as few parts as the winners' was left out
	FreshSeeds []uint64 `json:"fresh_seeds"`
	Winners    []Design `json:"winners"`
	Nearest    []Design `json:"nearest"`  // if there is no winner
	Warnings   []string `json:"warnings"` // of the runs of those designs

	SLO []string `json:"slo,omitempty"`
	// Sizing is set if it sized the scenario's own strategies. Designs then counts systems, and there are no winners.
	Sizing *Sizing `json:"sizing,omitempty"`
	Origin
}

// Sizing is a system for each strategy, the cheapest first.
type Sizing struct {
	Priced  bool     `json:"priced"`
	Systems []System `json:"systems"`
}

// System is the cheapest on which a strategy was found to meet the slo, or else the largest.
type System struct {
	Brief
	Found bool     `json:"found"`
	Cost  float64  `json:"cost"`
	Sizes []Size   `json:"sizes"`
	Harms []string `json:"harms"`
}

// Size is one setting of a System, and what goes wrong with the next smaller value.
type Size struct {
	Path   string      `json:"path"`
	Value  string      `json:"value"`
	Less   string      `json:"less,omitempty"`
	Missed []Judgement `json:"missed,omitempty"` // or too close to call
	Harms  []string    `json:"harms,omitempty"`
}

// Design is a strategy that `tune` made, with its figures on fresh seeds.
type Design struct {
	Brief
	YAML    string     `json:"yaml"`
	Harms   []string   `json:"harms"` // metrics that rule it out although the slo does not name them
	Without []Ablation `json:"without"`
}

// Ablation is a design less one defence.
type Ablation struct {
	Defence string      `json:"defence"`
	Missed  []Judgement `json:"missed"` // or too close to call
	Harms   []string    `json:"harms"`
}

// Diff is what changed between two saved results.
type Diff struct {
	Settings    []SettingChange `json:"settings"`
	Added       []string        `json:"added"` // strategies
	Removed     []string        `json:"removed"`
	Main        []Move          `json:"main"` // each strategy's main metrics, moved or not
	Moves       []Shift         `json:"moves"`
	Comparisons int             `json:"comparisons"`
	Regression  bool            `json:"regression"`
}

// SettingChange is a setting that differs. One that a side does not have is empty there.
type SettingChange struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Shift is a move beyond the noise.
type Shift struct {
	Move
	Worse     bool `json:"worse"`
	Better    bool `json:"better"`
	Tolerated bool `json:"tolerated,omitempty"` // it would be worse but for a tolerance
}
