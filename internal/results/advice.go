package results

// Advice is a change that is meant to remove one cause of harm, and what checking it showed.
type Advice struct {
	Harm    Harm    `json:"harm"`
	Cause   string  `json:"cause"`            // that of a Story, or the fault or attack that overloads
	Change  string  `json:"change,omitempty"` // settings of the strategy, as YAML
	Words   string  `json:"words"`            // the change for someone who writes the service
	Outcome Outcome `json:"outcome"`
	// Drawbacks are the known ways in which the parts that the change adds go wrong.
	Drawbacks []string `json:"drawbacks,omitempty"`
	// Rejected are the changes that a run showed not to be enough.
	Rejected []string `json:"rejected,omitempty"`

	Proof *Proof    `json:"verified,omitempty"`
	Run   *TrialRun `json:"run,omitempty"`
}

// Harm is what an Advice is against.
type Harm string

// The harms.
const (
	StaleReads  Harm = "stale reads"
	StaleCopies Harm = "stale copies" // outdated copies could be served, but no read got one
	LostWrites  Harm = "lost writes"
	Overselling Harm = "overselling"
	Overload    Harm = "overload"
)

// UsualTraffic is the cause of an overload that no fault or attack began.
const UsualTraffic = "ordinary traffic"

// Outcome is what a change does to its cause.
type Outcome string

// The outcomes.
const (
	Removes   Outcome = "removes"
	Reduces   Outcome = "reduces"
	NoneHelps Outcome = "none helps" // of the changes that are known for the cause
	Untried   Outcome = "untried"    // the runs that a report may spend were used up
)

// Proof is a property that `verify` finds to hold with a change, and not without it.
type Proof struct {
	Property string `json:"property"`
	Fault    string `json:"fault"`
	Remains  string `json:"remains,omitempty"` // a cause by which a read can still be stale
}

// TrialRun is one seed with and without a change.
type TrialRun struct {
	Seed   uint64 `json:"seed"`
	Target Move   `json:"target"` // the figure that shows the harm; of an overload, during its event and aftermath
	Costs  []Cost `json:"costs"`
}

// Cost is a figure that got worse by over a tenth.
type Cost struct {
	Move
	During string `json:"during,omitempty"` // an event, if it shows only there and not over the whole run
}
