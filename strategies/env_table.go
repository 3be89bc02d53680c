package strategies

import (
	"math"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/units"
)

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
	t.doBlind(Set, key, value, ttl)
}

// doBlind carries out a command whose answer is not needed, so that it can be deferred during speculation.
func (t Table) doBlind(verb Verb, key Key, value Value, ttl time.Duration) {
	if log := t.store.env.log(); log.Speculating() {
		deferred := log.Defer(calls.KindCommand, t.store.id)
		deferred.Verb, deferred.Key, deferred.Value, deferred.TTL = verb, key, value, ttl
		return
	}
	t.store.do(verb, key, value, ttl, 0)
}

// Claim stores an empty value if the key has none, and reports whether it did.
func (t Table) Claim(key Key) bool { return t.ClaimFor(key, units.Never) }

// Delete drops a key.
func (t Table) Delete(key Key) { t.doBlind(Delete, key, Value{}, 0) }

// Add changes the number under a key and returns the sum. A key whose sum is 0 is dropped.
func (t Table) Add(key Key, amount int64) int64 {
	sum := t.AddFor(key, amount, units.Never)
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
// An entry that exists from the first call to the last is certain to be returned.
func (t Table) List(cursor int64, limit int) (items []Item, next int64, last bool) {
	answer := t.call(&calls.Call{Kind: calls.KindList, Count: cursor, Command: Command{Token: uint32(limit)}})
	return t.store.env.log().Items(answer), answer.Value.Number, answer.Done
}

// Await waits until another handler of this instance wakes the key, and returns what it passed.
// After the timeout, which may be units.Never, it returns ErrWaited.
func (t Table) Await(key Key, timeout time.Duration) (Value, error) {
	answer := t.call(&calls.Call{Kind: calls.KindAwait, Command: Command{Key: key, TTL: timeout}})
	return answer.Value, answer.Err.OrNil()
}

// WakeAll hands a result to everyone who awaits the key.
func (t Table) WakeAll(key Key, value Value, err error) {
	switch log := t.store.env.log(); {
	case log.Speculating():
		deferred := log.Defer(calls.KindWake, t.store.id)
		deferred.Key, deferred.Value, deferred.Err, deferred.Count = key, value, calls.Code(err), math.MaxInt32
	case !log.Unwind():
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

// ClaimFor is Claim with a ttl.
func (t Table) ClaimFor(key Key, ttl time.Duration) bool {
	return t.store.do(SetIfAbsent, key, Value{}, ttl, 0).Done
}

// AddFor adds to a count and returns the sum. The count expires a ttl after its first addition.
func (t Table) AddFor(key Key, amount int64, ttl time.Duration) int64 {
	return t.store.do(Add, key, Value{Number: amount}, ttl, 0).Value.Number
}

// Has reports whether the key is there.
func (t Table) Has(key Key) bool { return t.store.get(key).Found }
