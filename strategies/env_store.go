package strategies

import (
	"math"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/units"
)

// Command is one atomic command on one entry: what a Redis does in one round trip.
type Command = calls.Command

// Verb says what a Command does.
type Verb = calls.Verb

// The commands of a store. Every verb that stores a value also voids the entry's lease.
const (
	Get           = calls.Get           // fetch the value
	Exists        = calls.Exists        // as Get, without the cost of sending the value
	Set           = calls.Set           // store Value for TTL
	Delete        = calls.Delete        // drop the value and its lease
	SetIfAbsent   = calls.SetIfAbsent   // Set, if there is no value
	SetIfPresent  = calls.SetIfPresent  // Set, if there is one
	SetIfNewer    = calls.SetIfNewer    // Set, unless the same or a later version is there
	SetIfNotOlder = calls.SetIfNotOlder // Set, unless a later version is there
	GetOrLease    = calls.GetOrLease    // Get; if the value is missing or outdated, take a free lease for TTL under Token
	Lease         = calls.Lease         // Get, and take a free lease whatever is there
	SetWithLease  = calls.SetWithLease  // Set, if Token still holds the lease
	ReleaseLease  = calls.ReleaseLease  // give up Token's lease
	Outdate       = calls.Outdate       // flag the value rows.Outdated, keep it for TTL, and void the lease
	Unlock        = calls.Unlock        // Delete, if the value's number is Token
	Add           = calls.Add           // add Value.Number; a missing entry starts from Value, for TTL
	AddIfEnough   = calls.AddIfEnough   // add Value.Number, if there is a value and the sum is not negative
)

// Reply is a store's answer to a Command.
type Reply struct {
	Value Value // what was there, or the sum after an addition
	Found bool  // there was a value
	Done  bool  // the entry changed: the condition held, the lease was granted
}

// Store is a cache server, a local tier or a table, as one handler sees it.
type Store struct {
	env Env
	id  uint8
}

// Cache returns the scenario's shared cache. Patterns reach it through Steps.Command instead, so
// that defences can wrap them.
func (e Env) Cache() Store { return Store{e, calls.SharedCache} }

// Store returns a store that the strategy declared.
func (e Env) Store(id StoreID) Store { return Store{e, uint8(id)} }

// Do carries out one command.
func (s Store) Do(c Command) (Reply, error) {
	answer := s.do(c.Verb, c.Key, c.Value, c.TTL, c.Token)
	return Reply{answer.Value, answer.Found, answer.Done}, answer.Err.OrNil()
}

func (s Store) do(verb Verb, key Key, value Value, ttl time.Duration, token uint32) *calls.Answer {
	t := s.env.log
	if answer := t.Known(calls.Fingerprint(s.id, verb, key, value, ttl)); answer != nil {
		return answer
	}
	t.Call.Set(calls.KindCommand, s.id, verb, key, value, ttl)
	if t.Call.Token = token; verb.Blind() {
		return t.AskSpeculating()
	}
	return t.Ask()
}

// get is do for the commonest command, which has no value to pass and to fingerprint.
func (s Store) get(key Key) *calls.Answer {
	t := s.env.log
	if answer := t.Known(calls.Fingerprint(s.id, Get, key, Value{}, 0)); answer != nil {
		return answer
	}
	t.Call.Set(calls.KindCommand, s.id, Get, key, Value{}, 0)
	return t.Ask()
}

// DoMany carries out one verb for many items, with one round trip to each node involved. The
// items come back with what was found, except from a Set or a Delete.
func (s Store) DoMany(verb Verb, items []Item) ([]Item, error) {
	answer := s.env.call(&calls.Call{Kind: calls.KindCommands, Target: s.id, Command: Command{Verb: verb}, Items: items})
	if verb.Blind() {
		return nil, answer.Err.OrNil()
	}
	return s.env.log.Items(answer), answer.Err.OrNil()
}

// SetBlock stores neighbouring rows as one entry. The key is any of them In(rows.BlockSpace, n),
// where the block holds the n ids from a multiple of n. With such a key Get returns that row,
// SetIfPresent patches it, and Delete drops the whole block.
func (s Store) SetBlock(key Key, items []Item, ttl time.Duration) error {
	return s.env.call(&calls.Call{Kind: calls.KindFillRows, Target: s.id, Command: Command{Verb: Set, Key: key, TTL: ttl}, Items: items}).Err.OrNil()
}

// Table is a store in the instance's own memory. It cannot fail, takes no time, and consecutive
// accesses are atomic, so a handler needs no lock around them.
type Table struct{ store Store }

// Table returns a store that the strategy declared, of any kind but Server.
func (e Env) Table(id StoreID) Table { return Table{e.Store(id)} }

// Get returns the value under a key.
func (t Table) Get(key Key) (Value, bool) {
	reply := t.store.get(key)
	return reply.Value, reply.Found
}

// Set stores a value until it is deleted or evicted.
func (t Table) Set(key Key, value Value) { t.SetFor(key, value, units.Never) }

// SetFor stores a value for a while.
func (t Table) SetFor(key Key, value Value, ttl time.Duration) {
	t.tell(Set, key, value, ttl)
}

// tell carries out a command whose answer is of no use.
func (t Table) tell(verb Verb, key Key, value Value, ttl time.Duration) {
	if recording := t.store.env.log; recording.Speculating() {
		errand := recording.Defer(calls.KindCommand, t.store.id)
		errand.Verb, errand.Key, errand.Value, errand.TTL = verb, key, value, ttl
		return
	}
	t.store.do(verb, key, value, ttl, 0)
}

// Claim stores an empty value if the key has none, and reports whether it did.
func (t Table) Claim(key Key) bool { return t.claimFor(key, units.Never) }

// Delete drops a key.
func (t Table) Delete(key Key) { t.tell(Delete, key, Value{}, 0) }

// Add changes the number under a key and returns the sum. A key whose sum is 0 is dropped.
func (t Table) Add(key Key, amount int64) int64 {
	sum := t.addFor(key, amount, units.Never)
	if sum == 0 {
		t.Delete(key)
	}
	return sum
}

// Len returns how many keys there are.
func (t Table) Len() int { return int(t.call(&calls.Call{Kind: calls.KindCount}).Value.Number) }

// Clear drops every key.
func (t Table) Clear() { t.call(&calls.Call{Kind: calls.KindClear}) }

// List returns up to limit entries from a cursor, which starts at 0, and the cursor to go on from.
// It meets every entry that is there throughout.
func (t Table) List(cursor int64, limit int) (items []Item, next int64, last bool) {
	answer := t.call(&calls.Call{Kind: calls.KindList, Count: cursor, Command: Command{Token: uint32(limit)}})
	return t.store.env.log.Items(answer), answer.Value.Number, answer.Done
}

// Await waits until another handler of this instance wakes the key, and returns what it passed.
// After patience, which may be units.Never, it returns ErrWaited.
func (t Table) Await(key Key, patience time.Duration) (Value, error) {
	answer := t.call(&calls.Call{Kind: calls.KindAwait, Command: Command{Key: key, TTL: patience}})
	return answer.Value, answer.Err.OrNil()
}

// WakeAll hands a result to everyone who awaits the key.
func (t Table) WakeAll(key Key, value Value, err error) {
	switch recording := t.store.env.log; {
	case recording.Speculating():
		errand := recording.Defer(calls.KindWake, t.store.id)
		errand.Key, errand.Value, errand.Err, errand.Count = key, value, calls.Code(err), math.MaxInt32
	case !recording.Unwind():
		t.call(&calls.Call{Kind: calls.KindWake, Command: Command{Key: key, Value: value}, Err: calls.Code(err), Count: math.MaxInt32})
	}
}

// WakeOne wakes whoever has awaited the key longest, and reports whether anyone did.
func (t Table) WakeOne(key Key) bool {
	return t.call(&calls.Call{Kind: calls.KindWake, Command: Command{Key: key}, Count: 1}).Value.Number > 0
}

func (t Table) call(call *calls.Call) *calls.Answer {
	call.Target = t.store.id
	return t.store.env.call(call)
}
