package results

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
