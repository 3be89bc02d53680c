// Package calls names what a handler can ask of a runtime, and defines what each cache command means.
package calls

import (
	"errors"
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// Kind is what a call asks of the runtime. The comments name the fields of Call that it uses.
type Kind uint8

// The kinds of call.
const (
	KindCommand  Kind = iota // Command on store Target
	KindCommands             // Command.Verb for each of Items on store Target; answers Items
	KindFillRows             // Items as the one block entry Key of store Target, for TTL
	KindList                 // up to Token entries of table Target from cursor Count; answers Items, the next cursor, and Done at the end
	KindClear                // empties table Target
	KindCount                // answers how many entries table Target has
	KindAwait                // waits on Key of table Target, at most TTL
	KindWake                 // answers Count waiters on Key of table Target with Value and Err; answers how many

	KindRead        // the row Key, from a replica if there is one
	KindReadPrimary // the row Key
	KindReadVersion // only the version of the row or page Key, by a cheap query
	KindReadMany    // the rows of Items; answers Items
	KindScan        // the Count ids from Key on; answers Items that exist, and Done after the last id; see InRuns
	KindApply       // commits the write of Op and Value to Key
	KindApplyMany   // commits Writes together
	KindBegin       // runs the write's statement, keeping its connection and lock
	KindCommit      // ends what KindBegin began
	KindRollback

	KindSpawn     // job Target on this instance after TTL, with a message of Key, Value, Op and Count
	KindBroadcast // likewise on every other instance, if it arrives
	KindRelay     // likewise, in order and without loss
	KindPublish   // likewise through the queue, on any instance, until it succeeds
	KindJournal   // one acknowledged round trip to the queue

	KindTellRegions      // job Target on one instance of each other region, if it arrives
	KindAfterReplication // job Target on any instance, once the region's replicas have all commits so far to the row Key

	KindNow    // answers the time, as Value.Number
	KindChance // answers 53 random bits, as Value.Number
	KindLoad   // answers how many requests the instance holds, as Value.Number
	KindSleep  // for TTL
	KindRetry  // as KindSleep, but is never answered: see the replay log's Retry
	KindPoll   // marks the start of a try of Env.Poll, and is answered at once
)

// Class groups the kinds of call by what carries them out.
type Class uint8

// The classes.
const (
	StoreCall Class = iota // a command on a cache server or a table
	TableCall              // anything else on a table
	Query
	Post  // hands work to the queue, a timer or another instance
	Local // the handler's own instance answers
)

var classes = [...]Class{
	KindCommand: StoreCall, KindCommands: StoreCall, KindFillRows: StoreCall,
	KindList: TableCall, KindClear: TableCall, KindCount: TableCall, KindAwait: TableCall, KindWake: TableCall,
	KindRead: Query, KindReadPrimary: Query, KindReadVersion: Query, KindReadMany: Query, KindScan: Query,
	KindApply: Query, KindApplyMany: Query, KindBegin: Query, KindCommit: Query, KindRollback: Query,
	KindSpawn: Post, KindBroadcast: Post, KindRelay: Post, KindPublish: Post, KindJournal: Post,
	KindTellRegions: Post, KindAfterReplication: Post,
	KindNow: Local, KindChance: Local, KindLoad: Local, KindSleep: Local, KindRetry: Local, KindPoll: Local,
}

// Class returns the kind's class.
func (k Kind) Class() Class { return classes[k] }

// IsCommand reports whether the call carries out its Verb, on one entry or on many.
func (k Kind) IsCommand() bool { return k == KindCommand || k == KindCommands }

// ReadsRows reports whether the call is a query that changes nothing.
func (k Kind) ReadsRows() bool {
	return k >= KindRead && k <= KindScan
}

// WritesRows reports whether the call is a query that runs a write's statement.
func (k Kind) WritesRows() bool { return k == KindApply || k == KindApplyMany || k == KindBegin }

// EndsTransaction reports whether the call is a commit or a rollback.
func (k Kind) EndsTransaction() bool { return k == KindCommit || k == KindRollback }

// StartsJob reports whether the call's Target is a job.
func (k Kind) StartsJob() bool { return k.Class() == Post && k != KindJournal }

// UsesQueue reports whether the call is a round trip to the durable queue.
func (k Kind) UsesQueue() bool { return k == KindPublish || k == KindJournal }

// SharedCache is the Target of the scenario's own cache.
const SharedCache uint8 = 0

// InRuns is the Count of a KindCommands whose Items each stand for a run: as many keys from its own on as its value's
// Number says. A KindScan with the verb Exists may be answered with such Items, and then answers Found. Only a runtime
// that does so gets runs of more than one key.
const InRuns = -1

// Call is one request to the runtime.
type Call struct {
	Kind   Kind
	Target uint8
	Op     rows.Op
	Err    Error
	Command
	Count  int64
	Items  []rows.Item
	Writes []rows.Write
}

// Write returns the write that a KindApply or KindBegin carries.
func (c *Call) Write() rows.Write { return rows.Write{Key: c.Key, Value: c.Value, Op: c.Op} }

// EachItem carries out a KindCommands for each of its items, and returns what was found.
func (c *Call) EachItem(do func(*Command, *Answer)) []rows.Item {
	var found []rows.Item
	if !c.Verb.Blind() {
		found = make([]rows.Item, len(c.Items))
	}
	var command Command
	var answer Answer
	for i, item := range c.Items {
		command, answer = Command{Verb: c.Verb, Key: item.Key, Value: item.Value, TTL: item.TTL}, Answer{}
		do(&command, &answer)
		if found != nil {
			found[i] = rows.Item{Key: item.Key, Value: answer.Value, Found: answer.Found}
		}
	}
	return found
}

// TidiesUp reports whether the call is clean-up, which a handler may still make after its client has timed out.
// toServer says whether its Target is a cache server.
func (c *Call) TidiesUp(toServer bool) bool {
	switch c.Kind {
	case KindCommand, KindCommands, KindFillRows:
		return !toServer || c.Verb.Releases()
	case KindList, KindClear, KindCount, KindWake, KindRollback, KindSpawn, KindAfterReplication, KindNow, KindChance, KindLoad:
		return true
	default:
		return false
	}
}

// Message returns what a call that starts a job carries.
func (c *Call) Message() Message { return Message{Write: c.Write(), Count: c.Count} }

// Caller is what a handler may know about whom it runs for.
type Caller struct {
	Token    uint32        // differs between any two handlers that can meet
	Instance int           // where it runs
	Low      bool          // the request has low priority
	NewKeys  bool          // its instance has had a deploy that changes the keys
	Remote   bool          // it acts on a change that other regions hear of without it: from the change log, or from another region
	Began    time.Duration // when the request or job began
	WroteAt  time.Duration // when this client's write was acknowledged, if Wrote
	Wrote    bool
}

// Message is all that a job is given. It holds no pointer, so it can wait in a queue.
type Message struct {
	rows.Write
	Count int64 // free for the job's own use: an attempt, a cursor
}

// Verb is one of the atomic commands of a store.
type Verb uint8

// The verbs. Cell.Apply defines them.
const (
	Get Verb = iota
	Exists
	Set
	Delete
	SetIfAbsent
	SetIfPresent
	SetIfNewer
	SetIfNotOlder
	GetOrLease
	Lease
	SetWithLease
	ReleaseLease
	Outdate
	Unlock
	Add
	AddIfEnough
	GetOrSet
	AddMembers
	TakeMembers
	HoldOff
)

func (v Verb) String() string {
	return [...]string{
		"get", "exists", "set", "delete", "set-if-absent", "set-if-present", "set-if-newer", "set-if-not-older",
		"get-or-lease", "lease", "set-with-lease", "release-lease", "outdate", "unlock", "add", "add-if-enough",
		"get-or-set", "add-members", "take-members", "hold-off",
	}[v]
}

// Reads reports whether the verb's purpose is to fetch.
func (v Verb) Reads() bool { return v.OnlyReads() || v == GetOrLease || v == Lease }

// OnlyReads reports whether the verb never changes the entry.
func (v Verb) OnlyReads() bool { return v == Get || v == Exists }

// Adds reports whether the verb changes the entry's number.
func (v Verb) Adds() bool { return v == Add || v == AddIfEnough }

// Removes reports whether the verb's purpose is to take something away.
func (v Verb) Removes() bool {
	return v == Delete || v == Outdate || v == TakeMembers || v == HoldOff || v.Releases()
}

// Blind reports whether the verb is a blind write: it does not depend on what is stored.
func (v Verb) Blind() bool { return v == Set || v == Delete }

// Releases reports whether the verb gives up a lock or lease, which even a stopped handler does.
func (v Verb) Releases() bool { return v == ReleaseLease || v == Unlock }

// Command is one atomic command on one entry.
type Command struct {
	Verb  Verb
	Token uint32 // names the holder of a lease or lock
	Key   rows.Key
	Value rows.Value
	TTL   time.Duration // of the value, or of the lease that is asked for
}

// Fingerprint returns a fingerprint of a command on a store.
func Fingerprint(target uint8, verb Verb, key rows.Key, value rows.Value, ttl time.Duration) uint64 {
	return uint64(key)*0x9e3779b97f4a7c15 + value.Digest() + uint64(ttl)*11 + uint64(verb)<<40 + uint64(target)<<48
}

// Fingerprint returns a fingerprint of any call.
func (c *Call) Fingerprint() uint64 {
	return c.ScalarFingerprint() + uint64(len(c.Items)+len(c.Writes))<<20
}

// ScalarFingerprint leaves out Items and Writes, which only a bulk call sets.
func (c *Call) ScalarFingerprint() uint64 {
	return Fingerprint(c.Target, c.Verb, c.Key, c.Value, c.TTL) + uint64(c.Kind)<<56 + uint64(c.Count)*13
}

// QueryFingerprint returns a fingerprint of a query on one row.
func QueryFingerprint(kind Kind, key rows.Key, value rows.Value) uint64 {
	return Fingerprint(0, 0, key, value, 0) + uint64(kind)<<56
}

// Set fills in the fields of a command. It takes them one by one because a Command is too large
// for registers, and the processor stalls on copying a struct that was just written.
func (c *Call) Set(kind Kind, target uint8, verb Verb, key rows.Key, value rows.Value, ttl time.Duration) {
	c.Kind, c.Target, c.Verb, c.Key, c.Value, c.TTL = kind, target, verb, key, value, ttl
}

// Answer is the runtime's reply to a call.
type Answer struct {
	Fingerprint uint64 // of the call, in a replay log
	Value       rows.Value
	Found       bool // Value was there
	Done        bool // the command's condition held
	Err         Error
	Bulk        uint16 // in a replay log: which of the log's lists of items belongs to this answer, from 1
}

// Error is why a call failed. The zero value is no error.
type Error uint8

// The errors that a call can end in.
const (
	ErrParked Error = iota + 1
	ErrTimeout
	ErrCache
	ErrDB
	ErrQueue
	ErrSoldOut
	ErrWaited
	ErrRefused
)

func (e Error) Error() string {
	return [...]string{
		"no error", "waiting for an answer", "the client timed out", "the cache failed", "the database failed",
		"the queue failed", "sold out", "waited too long", "refused",
	}[e]
}

// OrNil returns e as an error, or nil for the zero value.
func (e Error) OrNil() error {
	if e == 0 {
		return nil
	}
	return e
}

// Code returns the Error that err wraps. Any other error is a refusal by the strategy.
func Code(err error) Error {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[Error](err); ok {
		return code
	}
	return ErrRefused
}
