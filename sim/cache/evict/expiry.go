package evict

import "time"

// Active expiry follows Redis. Every SweepEvery it walks on through the hash table in rounds of
// SweepRound entries, and stops after a round in which at most one in SweepStop had expired.
const (
	SweepEvery = 100 * time.Millisecond
	SweepRound = 20
	SweepStop  = 10
)
