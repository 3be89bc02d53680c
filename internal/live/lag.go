package live

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/results"
)

// lags sums up how late the generator sent its requests.
type lags struct {
	count, late  int64
	sum, longest time.Duration
}

func (l *lags) add(lag time.Duration) {
	l.count++
	if lag.Seconds() > results.LateAfter {
		l.late++
	}
	l.sum += lag
	l.longest = max(l.longest, lag)
}

func (l *lags) summary() results.Lag {
	count := float64(max(l.count, 1))
	return results.Lag{Mean: l.sum.Seconds() / count, Max: l.longest.Seconds(), LateShare: float64(l.late) / count}
}
