package strategies

import "github.com/cachedrill/cachedrill/units"

// Search says that a strategy is built for `verify`, which searches its interleavings. Its few
// clients never reach a limit, so a part that has one should refuse by Env.Chance instead.
type Search struct {
	SlowCalls bool // a query may take any time
}

// ForLargeValues is for the options of a defence that acts only on values above some size. A Search
// then makes its row large enough.
type ForLargeValues interface{ LargeAbove() units.Bytes }

// RetryCount returns how many of its retries from memory a part is to make. That is count, except
// in a Search: a failed retry changes nothing, so a few of them show all that many could.
func (b *Builder) RetryCount(count int, queueFollows bool) int {
	most := 3 // so that a story shows them run out
	if queueFollows {
		most = 1
	}
	if b.Search == nil || count <= most {
		return count
	}
	b.plan.RetriesCutTo = most
	return most
}
