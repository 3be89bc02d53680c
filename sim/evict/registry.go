package evict

// Kind is an entry of the registry of policies.
type Kind struct {
	Name, Summary string
	New           func(Config) Policy
	Settling
}

// Settling says how a full cache gets from what LRU would hold to the policy's own steady state.
type Settling struct {
	Turnovers float64 // how long it takes, in times that LRU keeps an unread entry
	Learns    bool    // it favours entries for their past use, and may take longer
	Refuses   bool    // it may evict nothing, so that only expiry and deletes make room
	Volatile  bool    // it evicts only entries that have a TTL
}

var (
	asLRU    = Settling{Turnovers: 0.1}
	nearLRU  = Settling{Turnovers: 1}
	byTurns  = Settling{Turnovers: 3}
	learning = Settling{Turnovers: 4, Learns: true}
	refusing = Settling{Learns: true, Refuses: true}
)

func (s Settling) volatile() Settling {
	s.Volatile = true
	return s
}

// Kinds lists every policy.
func Kinds() []Kind {
	return []Kind{
		{"lru", "the least recently used", newLRU, asLRU},
		{"fifo", "the oldest", newFIFO, byTurns},
		{"clock", "the oldest, with a second chance after a hit", newClock, byTurns},
		{"lfu", "the least often used since it was stored", newLFU, learning},
		{"arc", "balances recent and frequent entries by what it regrets evicting", newARC, learning},
		{"sieve", "a hand sweeps from old to new and takes the first entry without a hit", newSieve, learning},
		{"s3fifo", "a small queue drops entries used once before they reach the main one", newS3FIFO, learning},
		{"w-tinylfu", "a new entry displaces an old one only if it is asked for more often", newTinyLFU, learning},
		{"random", "any entry", newRandom(allKeys), byTurns},
		{"allkeys-lru", "Redis: the longest idle of a sample", newSampled(allKeys, byIdleTime), nearLRU},
		{"allkeys-lfu", "Redis: the least often used of a sample", newSampled(allKeys, byFrequency), learning},
		{"allkeys-random", "Redis: any entry", newRandom(allKeys), byTurns},
		{"volatile-lru", "Redis: the longest idle of a sample of entries with a TTL", newSampled(volatileKeys, byIdleTime), nearLRU.volatile()},
		{"volatile-lfu", "Redis: the least often used of a sample of entries with a TTL", newSampled(volatileKeys, byFrequency), learning.volatile()},
		{"volatile-random", "Redis: any entry with a TTL", newRandom(volatileKeys), byTurns.volatile()},
		{"volatile-ttl", "Redis: the soonest to expire of a sample", newSampled(volatileKeys, byExpiry), byTurns.volatile()},
		{"noeviction", "Redis: nothing; a full cache refuses every write, also over an entry that it holds", newNoEviction, refusing},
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
