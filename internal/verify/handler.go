package verify

// This file runs the strategy's code. A handler's answers so far determine its next call, so each
// history is run once, and kept as a node of a tree that all states share.

import (
	"reflect"
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// channel is how a handler comes to run.
type channel uint8

const (
	reading channel = iota
	writing
	spawned   // on one instance, with which it dies
	relayed   // likewise, and in order
	queued    // on any instance, until it succeeds
	changeLog // likewise, and in order
)

// isRequest reports whether a client waits for the handler.
func (c channel) isRequest() bool { return c == reading || c == writing }

// redelivers reports whether a job that fails is run again.
func (c channel) redelivers() bool { return c == queued || c == changeLog }

const anywhere = -1

// handler is a request or a job, before any answer.
type handler struct {
	via      channel
	job      *assembly.JobSpec
	message  calls.Message
	token    uint32
	askedBy  uint32
	instance int
	delayed  bool
	remote   bool  // see calls.Caller
	after    uint8 // it waits until the replicas have applied so many commits
	far      bool  // it is a job that only the second region can run
}

func (h *handler) role() string {
	switch h.via {
	case reading:
		return history.Reader
	case writing:
		return history.Writer
	}
	return h.job.Name
}

// node is a handler with the answers that it has had.
type node struct {
	*handler
	id     uint32
	parent *node // nil for a handler that has not begun
	log    replaylog.Log
	edges  []edge
	begun  [maxInstances]*node
	polls  bool // it has entered a poll

	finished bool
	value    rows.Value
	err      calls.Error
}

type edge struct {
	answer  calls.Answer
	items   []rows.Item
	to      *node
	retried bool // a poll failed, and leads back to its start
}

func (n *node) call() *calls.Call { return &n.log.Call }

func (n *node) root() *node {
	for n.parent != nil {
		n = n.parent
	}
	return n
}

func (n *node) actor() history.Actor {
	return history.Actor{ID: n.token, Role: n.role(), Instance: n.instance}
}

// origin identifies what started a handler. Tokens are assigned by origin, so a handler has the same token in
// every interleaving.
type origin struct {
	parent     uint32
	kind       channel
	nth, place int
	delayed    bool
	remote     bool
	after      uint8
}

// tree holds every node.
type tree struct {
	plan          *assembly.Plan
	steps         [maxInstances]*strategies.Steps // of each instance's requests, which depend on whether it reads from a replica
	roots         map[handler]*node
	tokens        map[origin]uint32
	nodes         uint32
	chance        bool // some handler drew by chance
	newKeys       bool // the second instance has them
	page, listing bool // as in Options
	merged        bool // one instance stands for all
}

func (t *tree) token(from origin) uint32 {
	if t.tokens[from] == 0 {
		t.tokens[from] = uint32(len(t.tokens) + 1)
	}
	return t.tokens[from]
}

func (t *tree) root(h handler) *node {
	if t.roots[h] == nil {
		t.nodes++
		t.roots[h] = &node{handler: new(h), id: t.nodes}
	}
	return t.roots[h]
}

// begin runs a handler on an instance, up to its first call.
func (t *tree) begin(root *node, instance int) *node {
	if root.begun[instance] == nil {
		placed := *root.handler
		placed.instance = instance
		n := &node{handler: &placed, parent: root}
		n.log.Caller = calls.Caller{Token: placed.token, Instance: instance, Remote: placed.remote, NewKeys: t.newKeys && instance == 1}
		root.begun[instance], _ = t.run(n)
	}
	return root.begun[instance]
}

// answer returns where a handler is once its call has been answered.
func (t *tree) answer(from *node, answer calls.Answer, items []rows.Item) (to *node, retried bool) {
	for i := range from.edges {
		if e := &from.edges[i]; e.answer == answer && slices.Equal(e.items, items) {
			return e.to, e.retried
		}
	}
	n := &node{handler: from.handler, parent: from, log: from.log.Fork(), polls: from.polls}
	var logged *calls.Answer
	if items == nil {
		logged = n.log.Record()
	} else {
		logged = n.log.RecordItems(items)
	}
	logged.Value, logged.Found, logged.Done, logged.Err = answer.Value, answer.Found, answer.Done, answer.Err
	to, retried = t.run(n)
	from.edges = append(from.edges, edge{answer, items, to, retried})
	return to, retried
}

// run takes a new node to its next call. After a failed poll that is the node of the poll's first call.
func (t *tree) run(n *node) (to *node, retried bool) {
	t.nodes++
	n.id, n.log.Host = t.nodes, n
	t.handle(n)
	if n.finished || n.call().Kind != calls.KindRetry {
		return n, false
	}
	t.handle(n)
	for start := n.parent; start.parent != nil && n.call().Kind != calls.KindRetry; start = start.parent {
		if len(start.log.Answers()) == len(n.log.Answers()) {
			return start, true
		}
	}
	panic(inconclusive("it polls for time to pass, and here time stands still"))
}

// handle runs a handler twice, to catch one that keeps state outside Env or depends on which
// of the merged instances it is on.
func (t *tree) handle(n *node) {
	twin := &node{handler: n.handler, log: n.log.Fork()}
	twin.log.Host = twin
	if t.merged {
		twin.log.Caller.Instance = 1
	}
	t.once(n)
	t.once(twin)
	switch kind := n.call().Kind; {
	case twin.finished != n.finished || twin.value != n.value || twin.err != n.err || !reflect.DeepEqual(twin.call(), n.call()):
		panic(replaylog.Impure)
	case t.merged && (kind == calls.KindBroadcast || kind == calls.KindRelay):
		panic(replaylog.Misuse("it tells the instances apart"))
	}
}

func (t *tree) once(n *node) {
	var value rows.Value
	var err error
	n.log.Rewind()
	switch env := assembly.NewEnv(&n.log); n.via {
	case reading:
		value, err = t.steps[n.instance].Read(env, n.message.Key)
	case writing:
		if t.page {
			err = t.writePage(env, t.steps[n.instance], n.message.Write)
		} else {
			err = t.steps[n.instance].Write(env, n.message.Write)
		}
	default:
		err = n.job.Run(env, n.message)
	}
	if n.finished = !n.log.Parked(); n.finished {
		n.log.CheckFinished()
		n.value, n.err = value, calls.Code(err)
	}
}

// Perform implements replaylog.Host. It answers the calls that have one answer in every state.
func (n *node) Perform() bool {
	switch call := n.call(); {
	case call.Kind == calls.KindNow:
		n.log.Record()
	case call.Kind == calls.KindLoad:
		n.log.Record().Value.Number = 1
	case call.Kind == calls.KindSleep && call.TTL <= 0:
		n.log.Record()
	case call.Kind == calls.KindPoll:
		n.polls = true
		n.log.Record()
	default:
		return false
	}
	return true
}
