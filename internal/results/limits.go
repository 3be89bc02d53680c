package results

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
