// Package machine tells what the computer that runs cachedrill has to offer.
package machine

import (
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/cachedrill/cachedrill/units"
)

// Memory returns how much this process may use: the least of the computer's memory, its container's
// limit, its own limit on address space (ulimit -v) and GOMEMLIMIT.
var Memory = sync.OnceValue(func() units.Bytes {
	least := uint64(debug.SetMemoryLimit(-1))
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, addressSpace} {
		if limit, err := source(); err == nil && limit > 0 {
			least = min(least, limit)
		}
	}
	return units.Bytes(min(least, math.MaxInt64))
})
