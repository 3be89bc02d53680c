// Package history describes what happened in a run, step by step, whichever runtime it was.
package history

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
)

// Happening is the kind of a Step.
type Happening uint8

// What a step can be.
const (
	Began     Happening = iota // an attempt at a request, or a job; a write's Value is what it writes
	Called                     // a call took effect at Place, with Answer
	Answered                   // the client got Answer
	Accepted                   // a buffer took the write that Value names
	Committed                  // the write that Value names reached the database; Answer holds the row
	Stored                     // Place holds Value until Expires
	Removed                    // Place no longer holds it, because of Why
	Hidden                     // reads can no longer reach the copy at Place
	Shown                      // they can again
	Over                       // work in flight has ended, and the copies that are left are judged
	Ended                      // the actor will do nothing more; told only under a Watch
	Aged                       // the copy at Place has passed its logical expiry
	Delayed                    // a fault holds a job up, or a command is sent that will arrive after its timeout
	Dropped                    // a job dies with its instance, or a broadcast to instance To vanishes
	Renewed                    // the copy at Place now stays until Expires, as after a read under `idle`
	Gathered                   // the client got Answer to a batch, whose keys were each Answered before; not told under a Watch
	SoldOut                    // the database had too little left for the take that Value names; not told under a Watch
)

// Actor is a handler: a reader, a writer, or a job by its name.
type Actor struct {
	ID       uint32 // 0 for the system itself
	Role     string
	Instance int
	Region   string // empty if there is only one
}

// InRegion returns the name of a place in a region, such as "eu cache".
func InRegion(region, place string) string {
	if region == "" {
		return place
	}
	return region + " " + place
}

// The roles of clients' requests.
const (
	Reader = "reader"
	Writer = "writer"
)

// ReplicatedDelete is the role of the job that deletes an entry once its region's replicas have the write.
const ReplicatedDelete = "replicated delete"

// OutOfReach is the Why of a copy that no read can reach when it is Stored.
const OutOfReach = "out of reach"

// The Why of some other steps.
const (
	AtStart      = "at the start"         // a copy that was Stored before the history begins
	Logged       = "logged"               // a consumer of the change log will hear of what was Committed
	LoggedAtHome = "logged at home"       // likewise, but only in the Region of the primary
	Unlisted     = "unlisted"             // what was Committed changed only a list, and the page's strategy does nothing about that
	Crashed      = "its instance crashed" // a request was Answered with an error
	CutOff       = "cut off"              // a message to another region was Dropped
	Deleted      = "deleted"              // a copy was Removed by a command
	Replaced     = "replaced"             // likewise
	Failover     = "in a failover"        // a copy was Stored or Removed as its node went back to an earlier state
	Evicted      = "evicted"              // a copy or a lock was Removed to make room
	Moved        = "moved"                // a copy was Removed from a local tier or its disk, to be Stored in the other
	Expired      = "expired"              // a copy or a lock was Removed because its ttl ran out
)

// Step is one thing that happened to one key.
type Step struct {
	At    time.Duration
	What  Happening
	Actor Actor
	Key   rows.Key
	Value rows.Value
	Op    rows.Op
	Place string // "cache", "cache 2", "db", "db replica 1", or a table's name and instance; see also InRegion

	Region string // that holds a copy, or that a Dropped message was for

	Kind   calls.Kind // of a call
	Verb   calls.Verb
	Answer calls.Answer
	Leader uint32 // the actor who answered an Await, who asked for a job that Began, or whose batch a key belongs to

	Arrived time.Duration // of an Answered request
	Final   bool          // no retry follows
	Before  rows.Version  // what the database held until this was Committed, or when it was Accepted
	Stream  int
	Own     rows.Version // the write that a read-back follows

	To int // the instance that a Dropped broadcast was for

	Expires time.Duration // of a copy; or when a job that is asked for is due
	Bytes   int64
	Shared  bool   // Place is a primary of the scenario's cache
	List    bool   // what was Committed changed which rows a page should show, and none of those that it shows
	Local   bool   // the Place of a call is one of the strategy's own stores
	Why     string // of a command that a real service sent: its own name and keys
}

// LoggedIn returns the Why of a commit that the change log's consumers get, under a value of the option `remote`.
func LoggedIn(remote string) string {
	if remote == "none" {
		return LoggedAtHome
	}
	return Logged
}
