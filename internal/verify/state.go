package verify

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cachedrill/cachedrill/rows"
)

// task is a handler that is due or under way.
type task struct {
	*node
	turn     uint8 // its position among the tasks that must run in order, from 1
	waitRank uint8 // its position among the tasks that wait in Table.Await, from 1
	floor    uint8 // of a read: the latest write that was done when it began
	locksRow bool
	timedOut bool // its client has timed out
	late     bool // the handler has moved on, and only this call of it is still in flight
}

// state holds everything that can affect later steps. A finished handler is removed from it.
type state struct {
	tasks   []task
	cells   []uint32       // by address: an index into machine.cells
	lagging []rows.Version // what replicas may still serve, the oldest first

	readers, writers uint8             // that have begun
	order            [MaxClients]uint8 // each writer's place among the writes, from 1
	answered, acked  uint8             // a bit for each writer
	ordered          uint8
	db               uint8 // the place of the write that the database holds
	commits          uint8
	ticked           uint32 // a bit for each timer
	lastTicks        uint8  // how many timers have ticked once more, after all else
	crashed          bool
	jobErrors        uint8 // queries of jobs that have failed

	savedCell  uint32 // what a failover would bring back
	savedAt    uint8
	failedOver bool
}

func (s *state) copyFrom(other *state) {
	tasks := append(s.tasks[:0], other.tasks...)
	cells := append(s.cells[:0], other.cells...)
	lagging := append(s.lagging[:0], other.lagging...)
	*s = *other
	s.tasks, s.cells, s.lagging = tasks, cells, lagging
}

func (s *state) clone() *state {
	twin := &state{}
	twin.copyFrom(s)
	return twin
}

// normalise puts a state in a canonical form, so that equivalent states have the same encoding.
func (s *state) normalise() {
	for len(s.cells) > 0 && s.cells[len(s.cells)-1] == 0 {
		s.cells = s.cells[:len(s.cells)-1]
	}
	s.tasks = slices.DeleteFunc(s.tasks, func(t task) bool { return t.node == nil })
	slices.SortFunc(s.tasks, func(a, b task) int { return 2*(int(a.id)-int(b.id)) + int(bit(a.late)) - int(bit(b.late)) })
	s.renumber(func(t *task) *uint8 { return &t.turn })
	s.renumber(func(t *task) *uint8 { return &t.waitRank })
}

func (s *state) renumber(rank func(*task) *uint8) {
	var taken uint64
	for i := range s.tasks {
		taken |= 1 << *rank(&s.tasks[i])
	}
	for i := 0; i < len(s.tasks) && taken > 1; i++ {
		own := rank(&s.tasks[i])
		*own = uint8(bits.OnesCount64(taken &^ 1 & (2<<*own - 1)))
	}
}

// nextRank returns a number above every task's turn and waitRank.
func (s *state) nextRank() (next uint8) {
	for _, t := range s.tasks {
		next = max(next, t.turn, t.waitRank)
	}
	if next >= 2*maxTasks {
		panic(tooManyTasks)
	}
	return next + 1
}

// encode appends the bytes that identify the state.
func (s *state) encode(key []byte) []byte {
	key = append(key, s.readers<<4|s.writers, s.answered, s.acked, s.db, s.commits, s.lastTicks<<1|bit(s.crashed), s.jobErrors<<2|bit(s.savedCell != 0)<<1|bit(s.failedOver))
	if s.savedCell != 0 {
		key = binary.AppendUvarint(append(key, s.savedAt), uint64(s.savedCell))
	}
	key = binary.AppendUvarint(append(key, s.order[:s.writers]...), uint64(s.ticked))
	key = append(key, uint8(len(s.tasks)), uint8(len(s.lagging)))
	for _, t := range s.tasks {
		key = append(binary.AppendUvarint(key, uint64(t.id)), t.turn, t.waitRank, t.floor<<3|bit(t.late)<<2|bit(t.timedOut)<<1|bit(t.locksRow))
	}
	for _, version := range s.lagging {
		key = append(key, uint8(version))
	}
	for _, cell := range s.cells {
		key = binary.AppendUvarint(key, uint64(cell))
	}
	return key
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

// writeName is the uncommitted version of a writer's value, and writerOf its inverse.
func writeName(writer uint8) rows.Version { return rows.Uncommitted | rows.Version(writer+1) }
func writerOf(name rows.Version) uint8    { return uint8(name) - 1 }

// unordered stands for the position of a write that has none yet. Such a write counts as the newest.
const unordered = 255

func (s *state) place(version rows.Version) uint8 {
	switch {
	case version.Committed():
		return uint8(version)
	case s.order[writerOf(version)] == 0:
		return unordered
	}
	return s.order[writerOf(version)]
}

// putInOrder gives a write the next position in the order of writes, unless it has one.
func (s *state) putInOrder(version rows.Version) {
	if s.place(version) == unordered {
		s.ordered++
		s.order[writerOf(version)] = s.ordered
	}
}

// latest returns the last place among some writers' writes.
func (s *state) latest(writers uint8) (place uint8) {
	for writer := range s.writers {
		if writers>>writer&1 != 0 {
			place = max(place, s.order[writer])
		}
	}
	return place
}
