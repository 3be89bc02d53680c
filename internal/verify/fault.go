package verify

import (
	"slices"
	"strings"
)

// Fault is the kind of fault that a search allows, or several kinds joined by "+".
type Fault string

// The faults. Each may happen any number of times, unless its bound says otherwise.
const (
	None        Fault = "none"
	Eviction    Fault = "eviction"     // an entry, a lease or a lock goes
	LostOp      Fault = "lost-op"      // anyone's cache command fails and does nothing
	LockExpiry  Fault = "lock-expiry"  // a lock or lease runs out under its holder, or a tombstone too soon
	Crash       Fault = "crash"        // an instance dies between two steps, and comes back empty
	ReplicaLag  Fault = "replica-lag"  // queries go to replicas that may be any way behind
	Expiry      Fault = "expiry"       // a ttl or a logical expiry runs out, however new the entry
	Timeout     Fault = "timeout"      // a client gives up, a wait runs out, or a cache command fails and may yet arrive
	DBError     Fault = "db-error"     // a query or a commit fails and does nothing
	LostMessage Fault = "lost-message" // a broadcast or a delete for another region vanishes, or the queue refuses a message
	RogueWrite  Fault = "rogue-write"  // a write goes to the database behind the service's back
	Failover    Fault = "failover"     // an entry of the shared cache goes back to an earlier value
	NewKeys     Fault = "new-keys"     // the second instance uses other keys in the shared cache, as in a rolling deploy
)

// Faults lists the single faults that any service can meet. They are what `--fault all` tries.
var Faults = []Fault{None, Eviction, LostOp, LockExpiry, Crash, ReplicaLag, Expiry, Timeout, DBError, LostMessage, RogueWrite, Failover}

// Named lists all faults that a user can name: Faults, and NewKeys, which happens only in a deploy that changes keys.
var Named = append(slices.Clone(Faults), NewKeys)

// Join returns the Fault that allows all of these in one history.
func Join(faults ...Fault) Fault {
	var names []string
	for _, f := range Named[1:] {
		if slices.ContainsFunc(faults, func(given Fault) bool { return slices.Contains(given.Parts(), f) }) {
			names = append(names, string(f))
		}
	}
	if names == nil {
		return None
	}
	return Fault(strings.Join(names, "+"))
}

// Parts returns the single faults that f joins.
func (f Fault) Parts() (parts []Fault) {
	for name := range strings.SplitSeq(string(f), "+") {
		parts = append(parts, Fault(name))
	}
	return parts
}

// simulated says what each kind of a scenario's fault can do to one row. Any search allows a delay.
var simulated = map[string][]Fault{
	"app-crash": {Crash}, "app-restart": {Crash}, "app-pause": {LockExpiry, Timeout},
	"cache-crash": {Eviction, LostOp}, "cache-partition": {LostOp}, "lost-op": {LostOp}, "cache-slow": {LockExpiry, Timeout},
	"cache-flush": {Eviction}, "mass-expiry": {Expiry}, "cache-resize": {Eviction, Failover},
	"db-slow": {LockExpiry, Timeout}, "db-outage": {DBError}, "db-errors": {DBError}, "replica-lag": {ReplicaLag}, "rogue-write": {RogueWrite},
	"broadcast-loss": {LostMessage}, "queue-outage": {LostMessage}, "cdc-lag": {}, "cdc-stall": {}, "job-stall": {},
	"region-partition": {DBError, LostMessage}, "region-down": {Crash, Eviction, DBError},
}

// For returns the Fault that covers a kind of fault in a scenario, and whether there is such a kind.
func For(kind string) (Fault, bool) {
	faults, known := simulated[kind]
	return Join(faults...), known
}

func (m *machine) allows(fault Fault) bool { return slices.Contains(m.faults, fault) }

// happens decides whether a fault applies to the current call. If the fault is allowed, the search tries both
// answers.
func (m *machine) happens(fault Fault) bool {
	if !m.allows(fault) || m.pick(2) == 0 {
		return false
	}
	m.mover.fault = true
	return true
}
