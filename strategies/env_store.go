package strategies

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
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
	SetIfAbsent   = calls.SetIfAbsent   // Set, if there is no value; with a Token, on a lock, the reply does not say who holds it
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
	GetOrSet      = calls.GetOrSet      // store Value if there is none, keep the entry for at least TTL, and return what it holds
	AddMembers    = calls.AddMembers    // add to a set, whose members are the bits of its number, and keep it for at least TTL
	TakeMembers   = calls.TakeMembers   // return a set and delete it
	HoldOff       = calls.HoldOff       // Delete, and refuse to store anything under the key for TTL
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

// Get is Do for the verb Get, and faster.
func (s Store) Get(key Key) (value Value, found bool, err error) {
	answer := s.get(key)
	return answer.Value, answer.Found, answer.Err.OrNil()
}

func (s Store) do(verb Verb, key Key, value Value, ttl time.Duration, token uint32) *calls.Answer {
	log := s.env.log()
	if answer := log.Known(calls.Fingerprint(s.id, verb, key, value, ttl)); answer != nil {
		return answer
	}
	log.Call.Set(calls.KindCommand, s.id, verb, key, value, ttl)
	if log.Call.Token = token; verb.Blind() {
		return log.AskSpeculating()
	}
	return log.Ask()
}

// get is a faster form of do for Get, the most common command, which has no value to copy or fingerprint.
func (s Store) get(key Key) *calls.Answer {
	log := s.env.log()
	if answer := log.Known(calls.Fingerprint(s.id, Get, key, Value{}, 0)); answer != nil {
		return answer
	}
	log.Call.Set(calls.KindCommand, s.id, Get, key, Value{}, 0)
	return log.Ask()
}

// DoMany carries out one verb for many items, with one round trip to each node involved. The
// items come back with what was found, except from a Set or a Delete.
func (s Store) DoMany(verb Verb, items []Item) ([]Item, error) {
	answer := s.env.call(&calls.Call{Kind: calls.KindCommands, Target: s.id, Command: Command{Verb: verb}, Items: items})
	if verb.Blind() {
		return nil, answer.Err.OrNil()
	}
	return s.env.log().Items(answer), answer.Err.OrNil()
}

// AddRuns puts keys in a filter.
func (s Store) AddRuns(runs []Run) {
	items := make([]Item, len(runs))
	for i, run := range runs {
		items[i] = Item{Key: run.First, Value: Value{Number: int64(run.Count)}}
	}
	s.env.call(&calls.Call{Kind: calls.KindCommands, Target: s.id, Command: Command{Verb: Set}, Count: calls.InRuns, Items: items})
}

// DoEach is a faster DoMany for a handler that sends many items on every read. It calls describe to fill them in
// only when they are sent. The handler must not change the items that it gets back.
func (s Store) DoEach(verb Verb, count int, describe func([]Item)) ([]Item, error) {
	log, call := s.env.log(), calls.Call{Kind: calls.KindCommands, Target: s.id, Command: Command{Verb: verb}, Count: int64(count)}
	answer := log.Known(call.ScalarFingerprint())
	if answer == nil {
		log.Call = call
		log.Call.Items = make([]Item, count)
		describe(log.Call.Items)
		answer = log.Ask()
	}
	return log.SharedItems(answer), answer.Err.OrNil()
}

// SetBlock stores neighbouring rows as one entry. The key is any of them In(rows.BlockSpace, n),
// where the block holds the n ids from a multiple of n. With such a key Get returns that row,
// SetIfPresent patches it, and Delete drops the whole block.
func (s Store) SetBlock(key Key, items []Item, ttl time.Duration) error {
	return s.env.call(&calls.Call{Kind: calls.KindFillRows, Target: s.id, Command: Command{Verb: Set, Key: key, TTL: ttl}, Items: items}).Err.OrNil()
}
