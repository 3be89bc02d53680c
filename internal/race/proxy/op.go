package proxy

import (
	"slices"
	"strings"
	"time"
)

// Op is one atomic step of the service in Redis: a command, a script or a whole transaction. It takes effect only
// once it is let go, and its reply is sent only once it is delivered.
type Op struct {
	Commands []Command
	Keys     []Key
	Arrived  time.Time
	Watched  bool // a transaction that depends on a WATCH

	// These are set once it is Done.
	Reply   string // as sent
	Effects []Effect

	conn               *conn
	send               Command // for a transaction, its EXEC
	db                 int
	mode               Mode
	run, done, deliver chan struct{}
}

// Mode says how an Op is carried out.
type Mode uint8

// The modes.
const (
	Unrelated Mode = iota // it is no part of a request under test
	Claimed               // the keys that it creates may be removed
	Frozen                // likewise, and their ttls do not run out
	Lost                  // it fails and does nothing
)

// Effect is what an Op did to one of its keys.
type Effect struct {
	Key           Key
	Before, After Entry
}

// Changed reports whether the key's content differs.
func (e Effect) Changed() bool {
	return e.Before.Exists != e.After.Exists || e.Before.Content != e.After.Content
}

// Run lets the op take effect, and returns a channel that is closed when it has.
func (o *Op) Run(mode Mode) <-chan struct{} {
	o.mode = mode
	close(o.run)
	return o.done
}

// Deliver sends the reply, as soon as there is one and the earlier replies of its connection have gone.
func (o *Op) Deliver() { close(o.deliver) }

// SharesConnection reports whether two ops came over one connection.
func (o *Op) SharesConnection(other *Op) bool { return o.conn == other.conn }

// Behind reports whether the op came after another over the same connection, and so cannot pass it.
func (o *Op) Behind(other *Op) bool { return o.conn == other.conn && o.Arrived.After(other.Arrived) }

// Abandoned returns how long after sending the op the service closed its connection, or 0 if it is open.
func (o *Op) Abandoned() time.Duration {
	if at := o.conn.closedAt.Load(); at != nil {
		return at.Sub(o.Arrived)
	}
	return 0
}

// Changed reports whether the op changed any key.
func (o *Op) Changed() bool { return slices.ContainsFunc(o.Effects, Effect.Changed) }

// Failed reports whether the reply is an error.
func (o *Op) Failed() bool { return strings.HasPrefix(o.Reply, "-") }

// Has reports whether one of the op's commands has one of some names.
func (o *Op) Has(names ...string) bool {
	return slices.ContainsFunc(o.Commands, func(c Command) bool { return c.Is(names...) })
}

// HasScript reports whether the op runs Lua.
func (o *Op) HasScript() bool { return slices.ContainsFunc(o.Commands, Command.IsScript) }

// IfAbsent reports whether the op stores only where there is no key, which is how a lock is taken.
func (o *Op) IfAbsent() bool {
	return o.Has("SETNX", "HSETNX") || slices.ContainsFunc(o.Commands, func(c Command) bool { return c.HasOption("NX") })
}
