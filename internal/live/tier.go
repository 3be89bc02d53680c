package live

import (
	"math"
	"slices"
	"sync"

	"github.com/dgraph-io/ristretto/v2"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// tier is one instance's local cache.
type tier struct {
	cache *ristretto.Cache[uint64, tierEntry]
	clock *clock

	mutex   sync.Mutex
	evicted []rows.Key
}

type tierEntry struct {
	key  rows.Key
	cell calls.Cell
}

func newTier(capacity units.Capacity, clock *clock) (*tier, error) {
	// Ristretto asks for ten counters an entry. Values are taken to be small.
	cost, counters := int64(math.MaxInt64/2), int64(1024)
	if capacity.Limited() {
		cost = int64(capacity.Entries) + int64(capacity.Bytes)
		counters = min(max(counters, 10*int64(capacity.Entries), int64(capacity.Bytes)/32), 1<<24)
	}
	t := &tier{clock: clock}
	letGo := func(item *ristretto.Item[tierEntry]) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.evicted = append(t.evicted, item.Value.key)
	}
	var err error
	t.cache, err = ristretto.NewCache(&ristretto.Config[uint64, tierEntry]{
		NumCounters: counters, MaxCost: cost, BufferItems: 64, IgnoreInternalCost: true, TtlTickerDurationInSec: 1,
		OnEvict: letGo, OnReject: letGo,
		KeyToHash: func(key uint64) (uint64, uint64) { return random.Mix(key), 0 }, // it would take a number for its own hash
	})
	return t, err
}

// Get implements paced.Tier.
func (t *tier) Get(key rows.Key) calls.Cell {
	entry, _ := t.cache.Get(uint64(key))
	return entry.cell
}

// Put implements paced.Tier.
func (t *tier) Put(key rows.Key, cell calls.Cell, weight int64) []rows.Key {
	ttl := cell.Expires - t.clock.Now()
	switch {
	case cell.Empty() || ttl <= 0:
		t.cache.Del(uint64(key))
	case ttl > units.Never/2:
		t.cache.Set(uint64(key), tierEntry{key, cell}, weight)
	default:
		t.cache.SetWithTTL(uint64(key), tierEntry{key, cell}, weight, ttl)
	}
	t.cache.Wait() // or the next Get could miss this entry, or find a deleted one
	t.mutex.Lock()
	evicted := t.evicted
	t.evicted = nil
	t.mutex.Unlock()
	// Its cleaner runs beside us, so a key may have been stored again since.
	return slices.DeleteFunc(evicted, func(key rows.Key) bool {
		_, held := t.cache.GetTTL(uint64(key))
		return held
	})
}
