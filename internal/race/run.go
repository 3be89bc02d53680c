package race

// This file moves the clients of one schedule, a step at a time.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/race/proxy"
)

// client is one request, and the background work that it starts.
type client struct {
	Client
	word word // that it writes

	began, ended bool
	running      bool // it has been let go, and has not been heard of since
	quiet        bool // it has been running for so long that it must be waiting for another
	pending      []*op
	done         []*op
	path         []string  // what it has done, which predicts what it does next
	since        time.Time // when it was last let go or heard of

	beganAt, endedAt int // places in the trace
	output           string
	shown            []word
	err              error
}

func (c *client) writes() bool { return c.Role == history.Writer }

// situation names the point that the client is at, in the same way in every schedule.
func (c *client) situation() string { return c.Role + "|" + strings.Join(c.path, "|") }

// pass adds to the client's path. A loop counts only twice.
func (c *client) pass(point string) {
	if first := slices.Index(c.path, point); first < 0 || !slices.Contains(c.path[first+1:], point) {
		c.path = append(c.path, point)
	} else {
		c.path = append(slices.Delete(c.path, first, first+1), point)
	}
	c.since = time.Now()
}

func (c *client) active() bool { return c.began && (!c.ended || len(c.pending) > 0) }

// next returns the op that the client's next step executes, or nil if that step delivers replies.
// The commands of a pipeline all take effect before any reply is delivered.
func (c *client) next() *op {
	for _, o := range c.pending {
		if !o.executed && o.SharesConnection(c.pending[0].Op) {
			return o
		}
	}
	return nil
}

type eventKind uint8

const (
	resumed  eventKind = iota // the client begins, or gets a reply; a query may follow
	sent                      // it sends op
	executed                  // op takes effect
	ended                     // its command ends
	dropped                   // a key is removed
)

// event is an entry of a run's trace.
type event struct {
	kind   eventKind
	client *client
	op     *op
	key    proxy.Key
	why    string
}

// run is one pass of some clients through the service.
type run struct {
	*session
	clients []*client
	current *client // that was last let go
	trace   []event
	changed map[proxy.Key]int // the last place in the trace at which each key changed
	points  []point
	moves   []Move

	strayed   bool // the service did not do what the schedule expects
	timedOut  bool // the service gave up on a command that was held
	unsettled bool // a client went quiet where that was not known to happen
	shared    bool // one client's command stood behind another's on a connection
	overlap   bool // a client began and got somewhere while another was held
}

func (s *session) newRun() *run {
	s.idle(0)
	return &run{session: s, changed: map[proxy.Key]int{}}
}

func (r *run) add(role Client) *client {
	c := &client{Client: role}
	if c.writes() {
		c.word = r.words.next()
	}
	r.clients = append(r.clients, c)
	return c
}

func (r *run) note(e event) int {
	r.trace = append(r.trace, e)
	return len(r.trace) - 1
}

// step lets a client take its next step, and waits until it has come to rest.
func (r *run) step(c *client, mode proxy.Mode) {
	r.current = c
	switch o := c.next(); {
	case !c.began:
		others := slices.ContainsFunc(r.clients, (*client).active)
		c.began, c.running, c.since, c.beganAt = true, true, time.Now(), r.note(event{kind: resumed, client: c})
		r.start(c)
		r.await(c)
		r.overlap = r.overlap || others && !c.quiet
		r.awaitQuiet(c)
	case o != nil:
		r.execute(c, o, mode)
	default:
		r.deliver(c)
		r.awaitQuiet(c)
	}
}

func (r *run) execute(c *client, o *op, mode proxy.Mode) {
	r.perform(o, mode)
	o.executed = true
	if strings.HasPrefix(o.Reply, "-NOSCRIPT") && len(c.pending) == 1 {
		// The client sends the script itself next. That happens only once, so it is no step of its own.
		c.path = c.path[:len(c.path)-1]
		o.Deliver()
		c.pending, c.running = nil, true
		if r.await(c); c.next() != nil {
			r.execute(c, c.next(), mode)
		}
		return
	}
	o.at, o.move, o.background = r.note(event{kind: executed, client: c, op: o}), len(r.moves), c.ended
	c.done = append(c.done, o)
	for _, e := range o.Effects {
		if e.Changed() {
			r.changed[e.Key] = o.at
		}
	}
	c.pass(o.signature + o.outcome())
	if r.server.HasListeners() {
		r.awaitMore(c)
	}
}

// perform lets an op take effect.
func (s *session) perform(o *op, mode proxy.Mode) {
	select {
	case <-o.Run(mode):
	case <-time.After(s.Timeout):
		s.fail(fmt.Errorf("%s was not carried out within %s: Redis does not answer, or the service sent it behind a command that blocks", o.name(), s.Timeout))
	case <-s.ctx.Done():
		s.fail(s.ctx.Err())
	}
	if s.server.Embedded() && unsupportedReply.MatchString(o.Reply) {
		s.fail(fmt.Errorf("the embedded Redis cannot carry out the service's %s; give a real one with --redis", o.name()))
	}
}

func (r *run) deliver(c *client) {
	const soonestTimeout = 50 * time.Millisecond // a connection that closes sooner never wanted the reply
	c.pending = slices.DeleteFunc(c.pending, func(o *op) bool {
		if o.executed {
			r.timedOut = r.timedOut || o.Abandoned() > soonestTimeout && !o.background
			o.Deliver()
		}
		return o.executed
	})
	r.note(event{kind: resumed, client: c})
	c.pass("reply")
	c.running = !c.ended && len(c.pending) == 0
	r.await(c)
}

// behind reports whether the client's next step has to wait for another client's command on the same connection.
func (r *run) behind(c *client) bool {
	next := c.next()
	for _, other := range r.clients {
		for _, o := range other.pending {
			if other != c && (next != nil && !o.executed && next.Behind(o.Op) || next == nil && c.pending[0].Behind(o.Op)) {
				return true
			}
		}
	}
	return false
}

// polling returns the first of the tries that the client is about to repeat in vain, or nil. A lock that was refused
// will be refused again. Any other command may be a second look on purpose, so it counts only the third time.
func (r *run) polling(c *client) (first *op) {
	const spinning = 8 // tries that change something, such as a count of waiters, while nobody else moves
	next, tries, vain, all := c.next(), 0, true, 0
	if next == nil {
		return nil
	}
	for _, o := range slices.Backward(c.done) {
		vain = vain && !o.Changed() && !o.Failed() && !slices.ContainsFunc(o.Keys, func(key proxy.Key) bool { return r.changed[key] > o.at })
		if o.signature != next.signature || !slices.Equal(o.Keys, next.Keys) {
			continue
		}
		if vain {
			tries, first = tries+1, o
		}
		if !slices.ContainsFunc(r.trace[o.at:], func(e event) bool { return e.client != c }) {
			if all++; all == spinning {
				return o
			}
		}
	}
	if tries >= 2 || tries == 1 && next.IfAbsent() {
		return first
	}
	return nil
}

// ready reports whether a client that has begun can take a step that gets it somewhere.
func (r *run) ready(c *client) bool {
	return len(c.pending) > 0 && !r.behind(c) && r.polling(c) == nil
}

// awaitReady is for when no client is ready. It lets time pass until one is, and reports false if all have finished.
func (r *run) awaitReady() bool {
	const triesBeforeExpiry = 2
	for since, tries := time.Now(), 0; !slices.ContainsFunc(r.clients, r.ready); tries++ {
		i := slices.IndexFunc(r.clients, (*client).active)
		if i < 0 {
			return tries > 0
		}
		if time.Since(since) > r.Timeout {
			r.fail(r.hangs(r.clients[i]))
		}
		i = slices.IndexFunc(r.clients, func(c *client) bool { return len(c.pending) > 0 && !r.behind(c) })
		switch {
		case i < 0:
			r.listen(r.Timeout)
		case tries >= triesBeforeExpiry && r.expireLock(r.clients[i]):
		default:
			c := r.clients[i]
			for r.step(c, proxy.Frozen); len(c.pending) > 0 && c.pending[0].executed && !r.behind(c); {
				r.step(c, proxy.Frozen)
			}
		}
	}
	return true
}

// expireLock lets a key run out that a client polls for, if whoever set it has finished.
func (r *run) expireLock(c *client) bool {
	for _, o := range slices.Backward(append(slices.Clone(c.done[max(len(c.done)-2, 0):]), c.pending[0])) {
		for _, key := range o.Keys {
			at, changed := r.changed[key]
			if setter := r.trace[at].client; changed && setter != nil && !setter.active() && r.server.Look(r.ctx, key).TTL > 0 {
				r.drop(key, history.Expired)
				return true
			}
		}
	}
	return false
}

func (r *run) drop(key proxy.Key, why string) {
	r.server.Remove(r.ctx, key)
	r.changed[key] = r.note(event{kind: dropped, key: key, why: why})
}

// finish runs the clients that have begun to their end.
func (r *run) finish() {
	for r.awaitReady() {
		if i := slices.IndexFunc(r.clients, r.ready); i >= 0 {
			r.step(r.clients[i], proxy.Frozen)
		}
	}
}

// alone runs one more client from start to end.
func (r *run) alone(role Client) *client {
	c := r.add(role)
	r.step(c, proxy.Frozen)
	r.finish()
	return c
}
