package explain

// Fix is how to remove a cause.
type Fix struct {
	Words string // for someone who writes the service
	// Changes are the settings of a strategy to try, the smallest first. " + " joins those that go together.
	Changes []string
	// Faults are those of `verify` that can bring the cause about, the usual one first. Without any it is a plain race.
	Faults []string
}

// Lease is the change that most fixes rest on.
const Lease = "pattern: lease"

const (
	useLease   = "On a miss, store a token under the key, and fill with a script that checks that the token is still there. A write's delete then refuses the late fill. That is the pattern lease."
	deleteLast = "Change the cache only after the commit, outside the transaction, and delete rather than set. That leaves the rarer late fill, which the pattern lease closes."
	fenceLock  = "A lock cannot stop a holder that has lost it. " + useLease
	writeFirst = "Keep buffered writes in a durable queue, or commit each write before you answer it."

	replicated                    = "remote: replicated"
	retry, fromLog, noLocal, tags = "retry_invalidation: true", "cdc: true", "local: false", "pattern: tag-versions"
)

var fixes = map[Cause]Fix{
	LateFill:         {useLease, []string{Lease, tags}, nil},
	FillBeforeCommit: {deleteLast, []string{Lease}, nil},
	FillAfterSet:     {deleteLast, []string{Lease}, nil},
	OutOfOrder: {"Delete the key after the commit in place of setting it. Or store the row's version with it, and set with a script that refuses an older one: the pattern versioned.",
		[]string{"pattern: versioned", Lease}, nil},
	EvictedLock: {fenceLock, []string{Lease}, []string{"eviction"}},
	ExpiredLock: {fenceLock, []string{Lease}, []string{"lock-expiry"}},
	LostLock:    {"Fail or wait when the lock cannot be taken. " + fenceLock, []string{Lease, retry}, []string{"lost-op"}},
	LostVersion: {"A version protects the entry only while it is cached. " + useLease, []string{Lease}, []string{"eviction"}},
	LostInvalidation: {"Make sure that a write deletes the very key that reads use. If that delete can fail, retry it from a durable queue: the defence retry_invalidation. " +
		"If the writer can die first, or is another program, delete from the database's change log: the defence cdc.", []string{retry, fromLog}, []string{"lost-op", "crash", "rogue-write"}},
	SlowInvalidation: {"Wait for the delete before answering the write.", []string{"immediate_writes: true", Lease}, nil},
	Expiry: {"Delete the key after each commit, and guard fills with a lease: the pattern lease. Or accept that reads are stale for one ttl.",
		[]string{Lease, fromLog, tags}, []string{"none", "rogue-write"}},
	Tagged:     {"Let reads wait for the reload of an outdated value. In rockscache that is StrongConsistency.", []string{"strong: true", Lease}, nil},
	SharedLoad: {"Do not let a read join a load that began before it, or forget the load when the row is written.", []string{"single_flight: false", Lease}, nil},
	LocalCopy: {"Tell every instance to drop its copy after a write, or keep the row out of the cache inside the process.",
		[]string{"local: {invalidation: broadcast, guard_fills: true}", noLocal, "hot_keys: false", Lease}, nil},
	LostBroadcast: {"Number the broadcasts, so that an instance that misses one empties its cache. Or keep the row out of the cache inside the process.",
		[]string{"local: {invalidation: ordered, guard_fills: true}", noLocal, Lease}, []string{"lost-message"}},
	NewKeys: {"While old and new code run side by side, let each write delete the keys of both.", []string{"delete_both_keys: true"}, []string{"new-keys"}},
	LaggingReplica: {"Read a row from the primary for as long after its write as a replica can lag, or keep it out of the cache for as long: the defence hold_off. " +
		"Between regions, delete the entry when the region's own replica applies the write.",
		[]string{replicated, "db: {primary_after_write: 1s}", "hold_off: true", "db: {primary_after_write: 10s}", "db: {primary_after_write: 2m}"}, []string{"replica-lag"}},
	LaggingLog: {"Let the writer delete the key itself before it answers, and keep the change log for the deletes that get lost.", []string{Lease + " + " + fromLog, Lease}, nil},
	Resurrected: {"A node that was away has missed deletes. Repeat them until it is back, or let it come back empty.",
		[]string{retry, fromLog, "cache: {persistence: none}", "reconcile: true"}, []string{"failover"}},
	Unflushed:      {"Put every write into the cache as well as the buffer, or commit each write before you answer it.", []string{"allocate: true", Lease}, nil},
	Fallback:       {"Fail a read that the database cannot answer, in place of serving the last known value.", []string{"fallback: false"}, []string{"db-error"}},
	LostBuffer:     {writeFirst, []string{"buffer: queue", Lease}, []string{"crash"}},
	NeverCommitted: {writeFirst, []string{"buffer: queue", Lease}, []string{"db-error", "crash"}},
	EvictedTag:     {"Give each row a random tag, and treat a page whose tag is missing as a miss.", []string{"token: random", tags}, []string{"eviction"}},
	SetTaken:       {"Store the tags of a page's rows with the page, and check them on each hit, in place of keeping sets of pages.", []string{tags}, nil},
	NotTold:        {"Delete the entry in each region when its replica applies the write.", []string{replicated}, nil},
	CutOff:         {"Let each region delete the entry when its replica applies the write, since replication catches up after a partition.", []string{replicated}, []string{"lost-message"}},
	Crossing:       {Words: "A write does not wait for the other regions. Send the reads that must be fresh to the region that takes the writes."},
	LockElsewhere:  {"A lock guards only its own region's cache. Guard fills with a lease, and delete the entry in each region when its replica applies the write.", []string{Lease + " + " + replicated}, nil},
	JoinedList:     {"Also invalidate the pages that a row joins or leaves.", []string{"lists: true", "pattern: generation"}, nil},
}

// Fix returns what is known to remove the cause.
func (c Cause) Fix() Fix {
	if fix, known := fixes[c]; known {
		return fix
	}
	return Fix{Words: "Delete every key that holds the row after each commit, and guard fills with a lease: the pattern lease.", Changes: []string{Lease}}
}
