package strategies

import "time"

// claimFor is Claim, for a while.
func (t Table) claimFor(key Key, ttl time.Duration) bool {
	reply, _ := t.store.Do(Command{Verb: SetIfAbsent, Key: key, TTL: ttl})
	return reply.Done
}

// addFor adds to a count that is dropped a while after it began, and returns the sum.
func (t Table) addFor(key Key, amount int64, ttl time.Duration) int64 {
	reply, _ := t.store.Do(Command{Verb: Add, Key: key, Value: Value{Number: amount}, TTL: ttl})
	return reply.Value.Number
}

// has reports whether the key is there.
func (t Table) has(key Key) bool {
	_, found := t.Get(key)
	return found
}
