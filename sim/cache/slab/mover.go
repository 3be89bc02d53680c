package slab

// This file moves pages between classes, as `slab_automove=1` does: at most one a second, from the class
// whose items last longest to one that keeps evicting.

import "github.com/cachedrill/cachedrill/sim/cache/evict"

// Window is how many looks at the classes, one a second, the mover decides by.
const Window = 30

const (
	ageRatio       = 0.8  // a page moves only to a class whose items are younger than this share of its giver's
	evictionShare  = 0.25 // of all evictions, which marks a class as short of pages before half a window has passed
	keptPages      = 2    // that no class is made to give up
	spareFreePages = 2.5  // a quiet class gives back what it has free beyond this
)

type mover struct {
	looks    int
	lookedAt int32
	recent   [][Window]look // by class
	cursor   evict.Slot     // where the next page's items are sought
}

// look is what the mover saw of a class in one second, or the sum of several.
type look struct {
	age      int64
	share    float64 // of all classes' evictions
	evicting int
	busy     int // it evicted, or took a page
}

func (m *Memory) movePages() {
	now := m.seconds()
	if m.mover.looks > 0 && now == m.mover.lookedAt {
		return
	}
	m.mover.lookedAt = now
	for m.decide(now) {
	}
}

// decide takes one look and acts on it. It reports whether it took back a free page, in which case the
// server looks again at once.
func (m *Memory) decide(now int32) (again bool) {
	latest := m.look(now)
	var giver, taker *class
	var oldest, youngest int64
	var evicting bool
	for i := range m.classes {
		c := &m.classes[i]
		if c.pages == 0 {
			continue
		}
		sum := total(&m.mover.recent[i])
		if sum.busy == 0 && float64(c.free()) > spareFreePages*float64(c.pageBytes) {
			c.pages--
			m.pages--
			return true
		}
		age := sum.age / Window
		if age > oldest && c.pages > keptPages {
			giver, oldest = c, age
		}
		if (taker == nil || age < youngest) && (sum.evicting > Window/2 || sum.share/Window > evictionShare) {
			taker, youngest, evicting = c, age, m.mover.recent[i][latest].evicting > 0
		}
	}
	ready := !m.Fresh || m.mover.looks > Window
	if ready && giver != nil && evicting && float64(youngest) < ageRatio*float64(oldest) {
		m.emptyPage(giver)
		taker.pages, taker.grew = taker.pages+1, true
	}
	return false
}

// look notes what each class has done since the last look, and returns where in the window.
func (m *Memory) look(now int32) (index int) {
	if m.mover.recent == nil {
		m.mover.recent = make([][Window]look, len(m.classes))
	}
	var evicted int64
	for i := range m.classes {
		evicted += m.classes[i].evicted
	}
	index = m.mover.looks % Window
	for i := range m.classes {
		c, recent := &m.classes[i], &m.mover.recent[i]
		seen := look{age: int64(m.age(c, now))}
		if m.mover.looks == 0 && !m.Fresh {
			for earlier := range recent {
				recent[earlier] = seen // the server was running before the simulation began
			}
		}
		if c.evicted > 0 {
			seen.share, seen.evicting = float64(c.evicted)/float64(evicted), 1
		}
		if c.evicted > 0 || c.grew {
			seen.busy = 1
		}
		recent[index], c.evicted, c.grew = seen, 0, false
	}
	m.mover.looks++
	return index
}

func total(looks *[Window]look) (sum look) {
	for _, l := range looks {
		sum = look{sum.age + l.age, sum.share + l.share, sum.evicting + l.evicting, sum.busy + l.busy}
	}
	return sum
}

// emptyPage takes a page from a class. Its items move to free chunks, and the rest are lost, however
// popular they are. Neighbouring slots stand for neighbouring chunks.
func (m *Memory) emptyPage(c *class) {
	c.pages--
	for slot := &m.mover.cursor; c.free() < 0; {
		*slot = (*slot + 1) % evict.Slot(len(m.items))
		if it := &m.items[*slot]; it.bytes > 0 && &m.classes[it.class] == c {
			m.drop(*slot)
		}
	}
}
