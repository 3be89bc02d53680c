package results

import "encoding/json"

// Story is the steps that led to one thing going wrong, in words.
type Story struct {
	Title   string `json:"title"`
	Cause   string `json:"cause"`
	Summary string `json:"summary"`
	Steps   []Step `json:"steps"`
}

// Step is a line of a Story. One without a Place is the actor's own, and one without an actor befell the Place.
type Step struct {
	At     *float64 `json:"at,omitempty"` // nil where time stands still
	Who    string   `json:"who,omitempty"`
	Action string   `json:"action"`
	Place  string   `json:"place,omitempty"`
	Result string   `json:"result,omitempty"`
	Wrong  bool     `json:"wrong,omitempty"` // this is where the harm shows
}

// Explanation is what a replay of one of a strategy's seeds found.
type Explanation struct {
	Seed       uint64  `json:"seed"`
	StaleReads int64   `json:"stale_reads"` // of that seed
	Sampled    int     `json:"sampled"`     // how many of them Causes covers
	Causes     []Cause `json:"causes"`      // the commonest first
	Read       *Story  `json:"read,omitempty"`
	Window     *Story  `json:"window,omitempty"`
	Lost       *Story  `json:"lost_write,omitempty"`
}

// Cause is how many of the sampled stale reads came about in one way.
type Cause struct {
	Name  string `json:"name"`
	Reads int    `json:"reads"`
}

// Verification is what trying every interleaving of a strategy under one fault found.
type Verification struct {
	Strategy   string     `json:"strategy"`
	Data       string     `json:"data,omitempty"` // if its kinds of data have different strategies
	Fault      string     `json:"fault"`
	Bounds     string     `json:"bounds"`
	States     int        `json:"states"`
	Properties Properties `json:"properties"`
}

// BoundSeparator stands between the single bounds in Verification.Bounds.
const BoundSeparator = "; "

// Properties are what a Verification checks.
type Properties struct {
	Converges  Finding `json:"converges"`
	FreshReads Finding `json:"fresh_reads"`
	Durable    Finding `json:"durable"`
}

// PropertyNames names what Properties.All returns.
var PropertyNames = [...]string{"converges", "fresh_reads", "durable"}

// All returns each property's finding.
func (p *Properties) All() [3]*Finding { return [...]*Finding{&p.Converges, &p.FreshReads, &p.Durable} }

// Verdict is how a property fared.
type Verdict string

// The verdicts.
const (
	Holds   Verdict = "holds"
	Broken  Verdict = "broken"
	Unknown Verdict = "unknown"
)

// Finding is a verdict, with the reason for Unknown or the shortest story for Broken.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	*Story
}

// MarshalJSON gives every finding a list of steps, which is empty unless it is Broken.
func (f Finding) MarshalJSON() ([]byte, error) {
	type plain Finding
	if f.Verdict == Broken {
		return json.Marshal(plain(f))
	}
	return json.Marshal(struct {
		plain
		Steps []Step `json:"steps"`
	}{plain{Verdict: f.Verdict, Reason: f.Reason}, []Step{}})
}

// Participants returns a story's actors and then its places, each in the order of first appearance.
func (s *Story) Participants() (actors, places []string) {
	seen := map[[2]string]bool{{}: true}
	for _, step := range s.Steps {
		if who := [2]string{step.Who, ""}; !seen[who] {
			seen[who], actors = true, append(actors, step.Who)
		}
		if place := [2]string{"", step.Place}; !seen[place] {
			seen[place], places = true, append(places, step.Place)
		}
	}
	return actors, places
}

// Words returns what the step did and what came of it.
func (s Step) Words() string {
	if s.Result == "" {
		return s.Action
	}
	return s.Action + ": " + s.Result
}
