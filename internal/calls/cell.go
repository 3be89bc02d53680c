package calls

import (
	"math"
	"math/bits"
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// Cell is what a store holds under one key. Its Apply is the meaning of every command, in every
// runtime. A store drops a cell when Expires has come, before it applies anything.
type Cell struct {
	Value      rows.Value
	Filled     bool
	Expires    time.Duration
	Lease      uint32 // the holder's token, or 0
	LeaseUntil time.Duration
}

// IsTombstone reports whether the cell is what HoldOff leaves: a lease that nobody holds, which keeps every value out.
// No other cell has a flag without a value.
func (c *Cell) IsTombstone() bool { return c.Lease != 0 && !c.Filled && c.Value.Has(rows.Failed) }

// Empty reports whether there is nothing to keep.
func (c *Cell) Empty() bool { return !c.Filled && c.Lease == 0 }

// Apply carries out a command. Found and Value tell what was there before, except after an
// addition or a GetOrSet; Done tells whether the cell changed.
func (c *Cell) Apply(command *Command, now time.Duration) Answer {
	if c.LeaseUntil <= now {
		c.Lease = 0
	}
	answer := Answer{Value: c.Value, Found: c.Filled}
	if c.IsTombstone() {
		if answer = (Answer{}); command.Verb != Delete && command.Verb != HoldOff {
			// Whoever asks for a lease may query at once, and will have its fill refused.
			return Answer{Done: command.Verb == GetOrLease || command.Verb == Lease}
		}
	}
	switch command.Verb {
	case Get, Exists:
	case HoldOff:
		until := now + command.TTL
		*c, answer.Done = Cell{Value: rows.Value{}.With(rows.Failed), Lease: math.MaxUint32, LeaseUntil: until, Expires: until}, true
	case Delete, TakeMembers, Unlock:
		if command.Verb != Unlock && !c.Empty() || c.Filled && c.Value.Number == int64(command.Token) {
			*c, answer.Done = Cell{}, true
		}
	case GetOrLease, Lease:
		if wanted := command.Verb == Lease || !c.Filled || c.Value.Has(rows.Outdated); wanted && c.Lease == 0 {
			c.Lease, c.LeaseUntil, answer.Done = command.Token, now+command.TTL, true
			if !c.Filled {
				c.Expires = c.LeaseUntil
			}
		}
	case ReleaseLease:
		if c.Lease == command.Token {
			c.Lease, answer.Done = 0, true
		}
	case Outdate:
		if answer.Done = !c.Empty(); answer.Done {
			c.Value, c.Lease, c.Expires = c.Value.With(rows.Outdated), 0, now+command.TTL
		}
	case Add, AddIfEnough:
		answer.Done = c.add(command, now)
		answer.Value = c.Value
	case GetOrSet, AddMembers:
		c.extend(command, now)
		answer.Value, answer.Done = c.Value, true
	default:
		if answer.Done = c.admits(command); answer.Done {
			*c = Cell{Value: command.Value, Filled: true, Expires: now + command.TTL}
		} else if command.Verb == SetIfAbsent && command.Token != 0 && command.Key.Space() == rows.LockSpace {
			answer.Value = rows.Value{} // so a waiter's tries are alike, whoever holds the lock
		}
	}
	return answer
}

func (c *Cell) admits(command *Command) bool {
	switch command.Verb {
	case SetIfAbsent:
		return !c.Filled
	case SetIfPresent:
		return c.Filled
	case SetIfNewer:
		return !c.Filled || c.Value.Version < command.Value.Version
	case SetIfNotOlder:
		return !c.Filled || c.Value.Version <= command.Value.Version
	case SetWithLease:
		return c.Lease == command.Token
	default:
		return true
	}
}

// extend stores a value if there is none, and keeps the cell for at least the command's ttl. A set's
// members are the bits of its number, and each takes the size of the command's value.
func (c *Cell) extend(command *Command, now time.Duration) {
	if !c.Filled {
		*c = Cell{Value: command.Value, Filled: true, Expires: now}
	}
	if c.Expires = max(c.Expires, now+command.TTL); command.Verb == AddMembers {
		c.Value.Number |= command.Value.Number
		c.Value = c.Value.WithSize(command.Value.Size() * int64(bits.OnesCount64(uint64(c.Value.Number))))
	}
}

// add changes the number and keeps the expiry. The sum takes the version of the write that made it.
func (c *Cell) add(command *Command, now time.Duration) bool {
	sum := c.Value.Number + command.Value.Number
	switch {
	case command.Verb == AddIfEnough && (!c.Filled || sum < 0):
		return false
	case !c.Filled:
		*c = Cell{Value: command.Value, Filled: true, Expires: now + command.TTL}
	default:
		c.Value.Number = sum
		if command.Value.Version != 0 {
			c.Value.Version = command.Value.Version
		}
	}
	return true
}
