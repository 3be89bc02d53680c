package strategies_test

import "testing"

// Stores that take no time leave no race.
var inProcess = calm.with("duration: 60s", "data: {keys: 200}", "db: {read: 0s, write: 0s}", "cache: {start: cold}",
	"workload: {rate: 500/s, mix: {read: 99.8%, update: 0.2%}, read_back: {share: 100%}}")

func TestACacheThatIsOnlyInTheProcess(t *testing.T) {
	one, three := inProcess.with("app: {instances: 1}"), inProcess.with("app: {instances: 3}")
	checkClaims(t, []claim{
		{one, "no-cache, local: {ttl: 1h}", "stale_reads", 0, 0},
		{one, "no-cache, local: {ttl: 1h}", "local_hit_ratio", 0.98, 1},
		{one, "no-cache, local: [{ttl: 1h}, {ttl: 1h}]", "stale_reads", 0, 0},
		{one, "no-cache, hot_keys: {action: local, threshold: 1/s}", "stale_reads", 0, 0},
		{three, "no-cache, local: {ttl: 1h}", "stale_ratio", 0.1, 2.0 / 3}, // the last writer's instance is right
		{three, "no-cache, local: {ttl: 1h, invalidation: broadcast}", "stale_ratio", 0, 0.005},
		{three, "no-cache, local: {ttl: 1h, invalidation: ordered}", "stale_copies_at_end", 0, 0},
	})
}

// The shared cache keeps nothing for long here, so only a local copy could be stale.
func TestAWriterDropsItsOwnCopyWithoutChangingTheSharedCache(t *testing.T) {
	one := inProcess.with("app: {instances: 1}", "defaults: {ttl: 1ns}", "cache: {start: cold, latency: 0s, op_time: 0s, bandwidth: unlimited}")
	var claims []claim
	for _, pattern := range []string{"ttl-only", "cdc-invalidate", "cdc-update"} {
		claims = append(claims, claim{one, pattern + ", local: {ttl: 1h}", "stale_reads", 0, 0})
	}
	checkClaims(t, claims)
}
