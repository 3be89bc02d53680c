package strategies

// This file adapts the parts to `verify`, whose few clients reach no limit, and which would
// otherwise follow every one of a long series of retries.

// Search says that a strategy is built for a search of its interleavings.
type Search struct {
	SlowCalls bool // a query may take any time
}

// retryCount returns how many of its retries from memory a part is to make. A search cuts them
// short: one that fails changes nothing, so more of them lead to nothing new.
func (b *Builder) retryCount(count int, queueFollows bool) int {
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

// othersFillLimit stands for the traffic that a search leaves out: any query may be turned away.
func othersFillLimit(env Env) error {
	if env.Chance() >= 0.5 {
		return ErrRefused
	}
	return nil
}
