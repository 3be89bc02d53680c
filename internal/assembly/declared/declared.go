// Package declared holds what a strategies.Builder records, so that package strategies need not export it.
// Everyone else uses these types through package assembly.
//
// Package strategies imports this one, so its own types appear here as type parameters.
package declared

import (
	"slices"
	"time"
)

// Build is set by package strategies to its function that builds a Plan. See assembly.Build.
var Build any

// Use is a part with its options filled in.
type Use[Options any] struct {
	Name    string
	Options Options
}

// These are documented in package strategies.
type (
	StoreID uint8
	Job     uint8
	Where   uint8
)

// Plan is an assembled strategy, for a runtime to run.
type Plan[Steps, StoreSpec, JobFunc any] struct {
	Steps    *Steps
	Stores   []StoreSpec        // by StoreID; the first stands for the shared cache
	Jobs     []JobSpec[JobFunc] // by Job
	Triggers []Trigger
	TTL      time.Duration // the pattern's, which parts may change
	Idle     time.Duration // rows in the shared cache expire when unread this long

	// Remote is the option that says how other regions hear of a write.
	Remote string

	RouteWrites, RouteReads bool
	// PlainLookup says that a read begins with a Get of its key, and that a hit whose value is Plain is its answer.
	PlainLookup bool
	// PlainLoad says that a miss is then followed at once by a read of the row.
	PlainLoad bool
	// PlainWrite says that a write only commits.
	PlainWrite bool
	// SharesQueries says that the misses of one batch go to the database as one query.
	SharesQueries bool

	// For a derived kind; package strategies has the rules:
	Lists, WritesByRow, CoversLists, WritesInTurn, ReadsMembers bool

	Buffers bool
	Caches  bool
	Fills   bool
	Guards  bool
	// SkipsOutdated says that no read is answered with a value that is flagged rows.Outdated.
	SkipsOutdated bool
	// RetriesCutTo is the length to which a Search has cut a series of retries, or 0.
	RetriesCutTo int
}

// IgnoresLists reports whether a derived kind's pages are invalidated for their rows, and not for their lists.
func (p *Plan[Steps, StoreSpec, JobFunc]) IgnoresLists() bool {
	return !p.Lists && !p.CoversLists && (!p.PlainWrite || p.FollowsCommits())
}

// FollowsCommits reports whether each commit starts a job.
func (p *Plan[Steps, StoreSpec, JobFunc]) FollowsCommits() bool {
	return slices.ContainsFunc(p.Triggers, func(t Trigger) bool { return t.On == OnChange || t.On == OnReplicated })
}

// JobSpec is a registered job.
type JobSpec[JobFunc any] struct {
	Name string
	Run  JobFunc
	// Deletes, if set, says that the job only deletes its message's key from these tables, in this order.
	Deletes []StoreID
}

// Occasion is what sets off a triggered job.
type Occasion uint8

// The occasions, each described at its method of strategies.Builder.
const (
	OnTimer Occasion = iota
	OnChange
	OnSetUp
	OnRestart
	OnShutdown
	OnReplicated // a region's replicas have applied a commit
)

// Trigger is a job that the runtime starts.
type Trigger struct {
	On    Occasion
	Span  time.Duration // a timer's period, or a consumer's delay
	Where Where
	Job   Job
	// Alike, if set, lists all the stores that a set-up job changes. It leaves them the same on every
	// instance, so a runtime may run it once and copy them.
	Alike []StoreID
}

// MixError says why a part does not fit its strategy.
type MixError struct {
	Part   string
	Reason string
	Unmet  bool // the part has nothing to work on here
}

func (e MixError) Error() string { return e.Part + ": " + e.Reason }
