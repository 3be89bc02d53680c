package evict

import (
	"cmp"
	"slices"

	"github.com/cachedrill/cachedrill/internal/random"
)

// model is every deterministic policy written the slow and obvious way, on slices kept oldest first.
type model struct {
	policy   string
	capacity int64
	lists    [3]list
	ghosts   [2]list
	evicted  []uint64

	hand      int     // sieve
	target    float64 // arc
	ghostSide int     // arc and s3fifo: which ghost list held the incoming key, or -1
	incoming  int64
	sketch    sketch // w-tinylfu; it has its own test
}

type item struct {
	key    uint64
	weight int64
	hits   int
}

type list []item

func (l list) weight() (sum int64) {
	for _, it := range l {
		sum += it.weight
	}
	return sum
}

func (l list) index(key uint64) int {
	return slices.IndexFunc(l, func(it item) bool { return it.key == key })
}

func (l *list) take(i int) item {
	it := (*l)[i]
	*l = slices.Delete(*l, i, i+1)
	return it
}

func (l *list) push(it item) { *l = append(*l, it) }

func (m *model) used() int64 { return m.lists[0].weight() + m.lists[1].weight() + m.lists[2].weight() }

func (m *model) find(key uint64) (in, at int) {
	for in, l := range m.lists {
		if at := l.index(key); at >= 0 {
			return in, at
		}
	}
	return -1, -1
}

func (m *model) get(key uint64, weight int64) {
	m.evicted = nil
	if in, at := m.find(key); in >= 0 {
		m.hit(in, at)
		return
	}
	m.admit(key, weight)
	m.makeRoom(weight)
	to := 0
	if m.ghostSide >= 0 {
		to = 1
	}
	m.lists[to].push(item{key: key, weight: weight})
	if m.policy == "w-tinylfu" {
		for m.lists[0].weight() > m.window() && len(m.lists[0]) > 1 {
			m.lists[1].push(m.lists[0].take(0))
		}
		if n := len(slices.Concat(m.lists[:]...)); n > m.sketch.entries && 2*m.used() >= m.capacity {
			m.sketch.resize(2 * n)
		}
	}
}

func (m *model) replace(key uint64, weight int64) {
	m.evicted, m.ghostSide = nil, -1
	in, at := m.find(key)
	m.lists[in][at].weight = weight
	m.hit(in, at)
	m.makeRoom(0)
}

func (m *model) remove(key uint64) {
	m.evicted = nil
	in, at := m.find(key)
	m.lists[in].take(at)
	if at < m.hand {
		m.hand--
	}
	if m.hand == len(m.lists[0]) {
		m.hand = 0
	}
}

func (m *model) makeRoom(weight int64) {
	for m.incoming = weight; m.used()+weight > m.capacity; {
		m.evicted = append(m.evicted, m.evict().key)
	}
}

func (m *model) window() int64 { return max(1, m.capacity/100) }

func (m *model) hit(in, at int) {
	l := &m.lists[in]
	(*l)[at].hits++
	switch m.policy {
	case "lru", "lfu":
		l.push(l.take(at))
	case "arc":
		m.lists[1].push(l.take(at))
	case "w-tinylfu":
		m.sketch.count((*l)[at].key)
		if in == 0 {
			l.push(l.take(at))
			return
		}
		m.lists[2].push(l.take(at))
		for main := m.capacity - m.window(); m.lists[2].weight() > main-main/5; {
			m.lists[1].push(m.lists[2].take(0))
		}
	}
}

func (m *model) admit(key uint64, weight int64) {
	m.sketch.count(key)
	m.ghostSide = slices.IndexFunc(m.ghosts[:], func(l list) bool { return l.index(key) >= 0 })
	b1, b2 := float64(m.ghosts[0].weight()), float64(m.ghosts[1].weight())
	switch m.ghostSide {
	case 0:
		m.target = min(m.target+float64(weight)*max(b2/b1, 1), float64(m.capacity))
	case 1:
		m.target = max(m.target-float64(weight)*max(b1/b2, 1), 0)
	}
	if m.ghostSide >= 0 {
		m.ghosts[m.ghostSide].take(m.ghosts[m.ghostSide].index(key))
	} else if m.policy == "arc" {
		for len(m.ghosts[0]) > 0 && m.lists[0].weight()+m.ghosts[0].weight()+weight > m.capacity {
			m.ghosts[0].take(0)
		}
		for len(m.ghosts[1]) > 0 && m.used()+m.ghosts[0].weight()+m.ghosts[1].weight()+weight > 2*m.capacity {
			m.ghosts[1].take(0)
		}
	}
}

func (m *model) evict() item {
	l := &m.lists[0]
	switch m.policy {
	case "clock":
		for (*l)[0].hits > 0 {
			(*l)[0].hits = 0
			l.push(l.take(0))
		}
	case "sieve":
		for ; (*l)[m.hand].hits > 0; m.hand = (m.hand + 1) % len(*l) {
			(*l)[m.hand].hits = 0
		}
		at := m.hand
		m.hand %= max(len(*l)-1, 1)
		return l.take(at)
	case "lfu":
		return l.take(l.index(slices.MinFunc(*l, func(a, b item) int { return cmp.Compare(a.hits, b.hits) }).key))
	case "arc":
		return m.evictARC()
	case "s3fifo":
		return m.evictS3FIFO()
	case "w-tinylfu":
		return m.evictTinyLFU()
	}
	return l.take(0)
}

func (m *model) evictARC() item {
	t1 := m.lists[0].weight()
	if t1 > m.capacity || m.ghostSide < 0 && t1 > 0 && t1+m.incoming > m.capacity {
		return m.lists[0].take(0)
	}
	side := 1
	if len(m.lists[1]) == 0 || t1 > 0 && (float64(t1) > m.target || m.ghostSide == 1 && float64(t1) == m.target) {
		side = 0
	}
	it := m.lists[side].take(0)
	m.ghosts[side].push(it)
	return it
}

func (m *model) evictS3FIFO() item {
	small, main := &m.lists[0], &m.lists[1]
	for fromSmall := main.weight() <= m.capacity-m.capacity/10; fromSmall && len(*small) > 0; {
		it := small.take(0)
		if it.hits >= 2 {
			main.push(item{key: it.key, weight: it.weight})
			continue
		}
		if room := m.capacity * 9 / 10; it.weight <= room {
			for m.ghosts[0].push(it); m.ghosts[0].weight() > room; {
				m.ghosts[0].take(0)
			}
		}
		return it
	}
	for (*main)[0].hits > 0 {
		(*main)[0].hits = min((*main)[0].hits, 3) - 1
		main.push(main.take(0))
	}
	return main.take(0)
}

func (m *model) evictTinyLFU() item {
	window, main := &m.lists[0], &m.lists[1]
	if len(*main) == 0 {
		main = &m.lists[2]
	}
	if len(*main) == 0 {
		return window.take(0)
	}
	if len(*window) > 0 && window.weight()+m.incoming > m.window() {
		if m.sketch.estimate((*window)[0].key) <= m.sketch.estimate((*main)[0].key) {
			return window.take(0)
		}
		m.lists[1].push(window.take(0))
	}
	return main.take(0)
}

// skewedKey favours low keys, so that a small cache sees hits, misses and returning keys.
func skewedKey(source *random.Source, keys uint64) uint64 {
	return source.Below(source.Below(keys) + 1)
}
