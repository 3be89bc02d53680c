package results

// This file holds the results of sweeps, of --sensitivity, and of the comparison with production.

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
