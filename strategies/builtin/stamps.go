package builtin

import (
	"math"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

// stamps is the read path of a pattern that stores each page with a stamp: a number made from the page's tags or
// version at the time of the fill. A cached page is a hit only while its stamp is still the current one. A stamp is
// never 0.
type stamps struct {
	// current returns a page's stamp, or 0 if a tag is missing.
	current func(Env, Key) (uint32, error)
	// take returns the stamp to store a page with, and adds the tags that are missing.
	take func(Env, Key) (uint32, error)
	// storing, if set, prepares the command that stores a page.
	storing func(Env, *Command) error

	inKey     bool // the stamp is part of the entry's key, so it is read first, and old entries stay
	afterLoad bool // the stamp is taken after the query, and not before it

	b *Builder
}

// cacheFailed is the Load.Stamp of a read whose lookup failed. Its load skips the tags, which would fail too.
const cacheFailed = math.MaxUint32

// stampOf makes a stamp of any number. Neighbouring numbers give different ones.
func stampOf(number uint64) uint32 { return uint32(number%(cacheFailed-1)) + 1 }

func (p *stamps) build(b *Builder) {
	s := b.Steps
	p.b = b
	useTags(b)
	b.CheckEntries(p.command)
	s.Load = p.load
	s.Read = p.read
}

func (p *stamps) read(env Env, key Key) (value Value, err error) {
	var found bool
	s := p.b.Steps
	if s.FillsAreWrapped() || !p.isPage(key) {
		var reply Reply
		reply, err = s.Command(env, Command{Verb: Get, Key: key})
		value, found = reply.Value, reply.Found
	} else {
		value, found, err = p.get(env, key) // the same, and faster
	}
	switch {
	case found || s.ReadError(err) != nil:
		return value, err
	case err != nil:
		return s.Load(env, Load{Key: key, Stamp: cacheFailed})
	}
	return s.Load(env, Load{Key: key, Stamp: uint32(value.Number)})
}

// isPage is false for a lock, a tag, and an id that no page has, which is absent for good.
func (p *stamps) isPage(key Key) bool {
	return key.Space() == rows.RowSpace && key.ID() < uint64(p.b.Keys)
}

func (p *stamps) load(env Env, load Load) (Value, error) {
	s, stamp := p.b.Steps, load.Stamp
	var err error
	if stamp == 0 && !p.afterLoad && p.isPage(load.Key) {
		stamp, err = p.take(env, load.Key)
	}
	switch {
	case s.ReadError(err) != nil:
		return Value{}, err
	case err != nil || stamp == cacheFailed:
		return queryUnguarded(s)(env, load)
	}
	return s.QueryAndOfferAs(env, Set, stamp, load) // the fill carries the stamp as its token
}

// command carries out a command on a page.
func (p *stamps) command(env Env, c Command) (reply Reply, err error) {
	stamp := c.Token
	switch {
	case !p.isPage(c.Key):
		return env.Cache().Do(c)
	case c.Verb.OnlyReads():
		reply.Value, reply.Found, err = p.get(env, c.Key)
		return reply, err
	case c.Verb.Removes() && p.inKey:
		stamp, err = p.current(env, c.Key)
	case !c.Verb.Removes() && stamp == 0:
		stamp, err = p.take(env, c.Key)
	}
	if err == nil && p.storing != nil && !c.Verb.Removes() {
		err = p.storing(env, &c)
	}
	if err != nil {
		return Reply{}, err
	}
	if c.Token, c.Value.Number = 0, int64(stamp); p.inKey {
		c.Key = c.Key.Stamped(stamp)
	}
	return env.Cache().Do(c)
}

// get looks a page up. After a miss, the value's number is the stamp if that is part of the key.
func (p *stamps) get(env Env, page Key) (value Value, found bool, err error) {
	key, stamp := page, uint32(0)
	if p.inKey {
		if stamp, err = p.current(env, page); stamp == 0 || err != nil {
			return Value{}, false, err
		}
		key = page.Stamped(stamp)
	}
	if value, found, err = env.Cache().Get(key); err == nil && found && !p.inKey {
		stamp, err = p.current(env, page)
	}
	switch {
	case err == nil && found && value.Number == int64(stamp):
		return value, true, nil
	case p.inKey:
		return Value{Number: int64(stamp)}, false, err
	}
	return Value{}, false, err
}
