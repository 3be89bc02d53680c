// Package shard decides which cache node a key lives on.
package shard

import (
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// Map assigns keys to a number of nodes.
type Map interface {
	// Owner returns the key's node.
	Owner(key rows.Key) int
	// Resized returns the map for another number of nodes.
	Resized(nodes int) Map
}

// New returns a sharding by its name in a scenario, for a cluster that may grow to mostNodes.
// keys gives the rows of each kind of data.
func New(name string, nodes, mostNodes int, keys []uint64) Map {
	switch name {
	case "ring":
		return newRing(nodes)
	case "modulo":
		return modulo(nodes)
	case "range":
		return ranges{nodes, keys}
	default:
		return newSlots(keys[0], mostNodes).Resized(nodes)
	}
}

// Fallback returns the node that takes a key over from its owner. At least one of the nodes must be up.
func Fallback(m Map, key rows.Key, nodes int, up func(node int) bool) int {
	if r, ok := m.(*ring); ok {
		return r.next(key, up)
	}
	for h := hash(key); ; {
		if h = random.Mix(h); up(int(h % uint64(nodes))) {
			return int(h % uint64(nodes))
		}
	}
}

func hash(key rows.Key) uint64 { return random.Mix(uint64(key)) }

type modulo int

func (m modulo) Owner(key rows.Key) int { return int(hash(key) % uint64(m)) }
func (modulo) Resized(nodes int) Map    { return modulo(nodes) }

// ranges gives each node an equal run of the starting ids, and the last node all later ones.
type ranges struct {
	nodes int
	keys  []uint64
}

func (r ranges) Owner(key rows.Key) int {
	keys := r.keys[key.Data()]
	return int(min(key.Row().ID(), keys-1) * uint64(r.nodes) / keys)
}

func (r ranges) Resized(nodes int) Map { return ranges{nodes, r.keys} }
