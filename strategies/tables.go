package strategies

import "time"

// claimFor is Claim, for a while.
func (t Table) claimFor(key Key, ttl time.Duration) bool {
	return t.store.do(SetIfAbsent, key, Value{}, ttl, 0).Done
}

// addFor adds to a count that is dropped a while after it began, and returns the sum.
func (t Table) addFor(key Key, amount int64, ttl time.Duration) int64 {
	return t.store.do(Add, key, Value{Number: amount}, ttl, 0).Value.Number
}

// has reports whether the key is there.
func (t Table) has(key Key) bool { return t.store.get(key).Found }
