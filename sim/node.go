package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// node is one cache server.
type node struct {
	store
	latency  *random.Sampler
	troubled bool // some fault is on it
	health   health

	threads           []time.Duration // when each is free
	linkFree          time.Duration
	ops               int64
	cpuBusy, linkBusy time.Duration // not yet reported

	tripMark uint64 // the shared round trip that sharedTrip belongs to
	shared   sharedTrip

	id      uint32
	label   string // in the results
	group   *group // nil for a strategy's own server
	rack    int
	longest time.Duration // TTL

	down, crashed bool
	downSince     time.Duration
	readyAt       time.Duration // when connections to it are open again
	conditions    faults.NodeConditions

	lag      lag
	incoming flat.Queue[replicated]
	saved    *saved
}

type sharedTrip struct {
	trip  time.Duration
	bytes int64
	fate  fate
}

// fate is what becomes of a command at a node.
type fate uint8

const (
	served  fate = iota
	refused      // with an error after the round trip
	ignored      // until the timeout
)

// backlogLimit is how much longer than the timeout a command may have to wait before its
// connection counts as closed, and the command is dropped.
const backlogLimit = time.Second

func (n *node) overwhelmed() bool { return n.linkFree > n.w.now+n.w.cache.timeout+backlogLimit }

func (n *node) fate(t *task, verb calls.Verb) fate {
	c := &n.conditions
	if n.overwhelmed() {
		return ignored
	}
	if !n.troubled {
		return served
	}
	lost := &c.LostSets
	if verb.Reads() {
		lost = &c.LostGets
	} else if verb.Removes() {
		lost = &c.LostDeletes
	}
	switch {
	case c.Partitioned.Applies():
		return ignored
	case c.Crashed.Applies() || t.loses(verb, lost):
		return refused
	default:
		return served
	}
}

// roundTrip draws the time to the node and back.
func (n *node) roundTrip(from time.Duration, source *random.Source) time.Duration {
	if n.w.instant {
		return 0
	}
	trip := time.Duration(n.latency.Draw(source))
	if n.troubled {
		trip = n.conditions.Slow.Stretch(trip)
	}
	return trip + max(n.w.cache.connectEach, n.readyAt-from)
}

// work queues commands and their bytes behind what the node has to do, and returns when they are done.
// The effect is applied on arrival: the queue keeps that order, so no later command can tell.
func (n *node) work(commands, bytes int64) time.Duration {
	n.ops += commands
	if n.w.cache.free {
		return n.w.now
	}
	return n.queue(commands, bytes)
}

func (n *node) queue(commands, bytes int64) time.Duration {
	w, c := n.w, &n.w.cache
	if w.instant {
		return w.now
	}
	cpu, link := time.Duration(commands)*c.opTime, time.Duration(float64(bytes)*c.byteTime)
	if n.troubled {
		cpu, link = n.conditions.Slow.Stretch(cpu), n.conditions.Slow.Stretch(link)
	}
	n.cpuBusy += cpu
	n.linkBusy += link
	// The threads stay sorted by when they are free.
	done, i := max(n.threads[0], w.now)+cpu, 1
	for ; i < len(n.threads) && n.threads[i] < done; i++ {
		n.threads[i-1] = n.threads[i]
	}
	n.threads[i-1] = done
	n.linkFree = max(n.linkFree, done) + link
	return n.linkFree
}

// command carries out one command for a task.
func (n *node) command(t *task, command *calls.Command, answer *calls.Answer) int64 {
	if n.refused != 0 && n.refuses(command) {
		answer.Err = calls.ErrCache
		return command.Value.Size()
	}
	if command.TTL > n.longest {
		capped := *command
		capped.TTL, command = n.longest, &capped
	}
	bytes := n.do(command, answer)
	t.hear(command, answer)
	return bytes
}

// hear draws the consequences of a cache server's answer.
func (t *task) hear(command *calls.Command, answer *calls.Answer) {
	if t.waited && answer.Found {
		answer.Value = answer.Value.From(rows.FromOther)
	}
	if command.Verb >= calls.Add && answer.Done {
		t.accept(command)
	}
}

// Conditions implements faults.Node.
func (n *node) Conditions() *faults.NodeConditions { return &n.conditions }

// Drop implements faults.Node.
func (n *node) Drop(share float64) int {
	return n.strike(share, func(slot uint32) bool {
		n.delete(slot, "flushed")
		return true
	})
}

// Expire implements faults.Node.
func (n *node) Expire(share float64) int {
	// Locks were not stored together with the rows, and do not expire with them.
	return n.strike(share, func(slot uint32) bool { return n.entries.At(slot).key.Space() != rows.LockSpace && n.expireNow(slot) })
}

// strike picks entries by their key and the instant, so that replicas and strategies lose the same rows.
func (n *node) strike(share float64, hit func(slot uint32) bool) (count int) {
	salt := random.Mix(n.w.Seed) + uint64(n.w.now)
	n.each(func(slot uint32, e *entry) {
		if float64(random.Mix(random.Mix(uint64(e.key))+salt)>>11) < share*(1<<53) && hit(slot) {
			n.struck(e.key)
			count++
		}
	})
	return count
}
