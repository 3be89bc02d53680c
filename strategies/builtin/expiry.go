package builtin

import (
	"cmp"
	"math"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// logicalExpiry is the expiry that a value carries in Fresh, and what a read does as it nears.
// Several parts share one.
type logicalExpiry struct {
	steps *Steps
	grace time.Duration   // how long an entry outlives its Fresh
	beta  float64         // of XFetch, or 0
	fails bool            // a failed early reload fails its read, although the value is still fresh
	later func(Env, Load) // reloads in the background, if set
}

// stampExpiry notes each fill's expiry in its value, and keeps the entry for grace beyond it.
func stampExpiry(b *Builder, grace *time.Duration) {
	b.WrapFill(LayerExpiry, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if isFinite(fill.TTL) && !fill.Value.Has(rows.Failed) {
				fill.Value.Fresh = cmp.Or(env.Now()+fill.TTL, 1)
				fill.TTL = min(fill.TTL+*grace, units.Never)
			}
			return next(env, fill)
		}
	})
}

func sharedExpiry(b *Builder) *logicalExpiry {
	expiry := Shared[logicalExpiry](b)
	if expiry.steps == nil {
		b.ProvidesAlone(AgesEntries)
		b.Provides(Reloads, ShapesEntries)
		expiry.steps = b.Steps
		stampExpiry(b, &expiry.grace)
		b.WatchRead(LayerRefresh, expiry.around)
	}
	return expiry
}

func (e *logicalExpiry) around(next ReadStep) ReadStep {
	return func(env Env, key Key) (Value, error) {
		value, err := next(env, key)
		if err != nil || value.Fresh == 0 {
			return value, err
		}
		left := value.Fresh - env.Now()
		if left > 0 && !e.early(env, value, left) {
			return value, nil
		}
		load := Load{Key: key, Refresh: true, Expiry: value.Fresh}
		if e.later != nil {
			e.later(env, load)
			return value.With(rows.Uncacheable), nil
		}
		reloaded, err := e.steps.Load(env, load)
		if err != nil && left > 0 && !e.fails {
			return value, nil
		}
		return reloaded, err
	}
}

// early is the draw of XFetch (Vattani, Chierichetti and Lowenstein, 2015).
func (e *logicalExpiry) early(env Env, value Value, left time.Duration) bool {
	const furthest = 37 // -ln of the smallest chance
	scale := e.beta * float64(value.LoadTime())
	return float64(left) < furthest*scale && -scale*math.Log1p(-env.Chance()) >= float64(left)
}
