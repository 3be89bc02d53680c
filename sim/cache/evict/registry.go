package evict

// Kind is an entry of the registry of policies.
type Kind struct {
	Name, Summary string
	New           func(Config) Policy
	Settling
}

// Kinds lists every policy.
func Kinds() []Kind {
	return []Kind{
		{"lru", "the least recently used", newLRU, asLRU},
		{"fifo", "the oldest", newFIFO, byTurns},
		{"clock", "the oldest, with a second chance after a hit", newClock, byTurns},
		{"lfu", "the least often used since it was stored", newLFU, freezing},
		{"arc", "balances recent and frequent entries by what it regrets evicting", newARC, learning},
		{"sieve", "a hand sweeps from old to new and takes the first entry without a hit", newSieve, freezing},
		{"s3fifo", "a small queue drops entries used once before they reach the main one", newS3FIFO, counting},
		{"w-tinylfu", "a new entry displaces an old one only if it is asked for more often", newTinyLFU, counting},
		{"random", "any entry", newRandom(allKeys), atRandom},
		{"allkeys-lru", "Redis: the longest idle of a sample", newSampled(allKeys, byIdleTime), nearLRU},
		{"allkeys-lfu", "Redis: the least often used of a sample", newSampled(allKeys, byFrequency), nearLFU},
		{"allkeys-random", "Redis: any entry", newRandom(allKeys), atRandom},
		{"volatile-lru", "Redis: the longest idle of a sample of entries with a TTL", newSampled(volatileKeys, byIdleTime), nearLRU.volatile()},
		{"volatile-lfu", "Redis: the least often used of a sample of entries with a TTL", newSampled(volatileKeys, byFrequency), nearLFU.volatile()},
		{"volatile-random", "Redis: any entry with a TTL", newRandom(volatileKeys), atRandom.volatile()},
		{"volatile-ttl", "Redis: the soonest to expire of a sample", newSampled(volatileKeys, byExpiry), byTurns.volatile()},
		{"noeviction", "Redis: nothing; a full cache refuses every write, also over an entry that it holds", newNoEviction, freezing},
	}
}

// Lookup returns the policy of exactly that name.
func Lookup(name string) (Kind, bool) {
	for _, kind := range Kinds() {
		if kind.Name == name {
			return kind, true
		}
	}
	return Kind{}, false
}
