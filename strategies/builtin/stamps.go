package builtin

import (
	"math"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

// stamps is the read path of a pattern that stores each page with a stamp: a number that stands for its tags, or its
// version, at the time. A page counts only while that is still the stamp. No stamp is 0.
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

// cacheFailed is the Load.Stamp of a read whose lookup failed. It would only fail again at the tags.
const cacheFailed = math.MaxUint32

// stampOf makes a stamp of any number. Neighbouring numbers give different ones.
func stampOf(number uint64) uint32 { return uint32(number%(cacheFailed-1)) + 1 }

func (p *stamps) build(b *Builder) {
	s := b.Steps
	p.b = b
	useTags(b)
	b.CheckEntries(p.command)
	s.Load = p.load
	s.Read = func(env Env, key Key) (Value, error) {
		reply, err := s.Command(env, Command{Verb: Get, Key: key})
		switch {
		case reply.Found || s.ReadError(err) != nil:
			return reply.Value, err
		case err != nil:
			return s.Load(env, Load{Key: key, Stamp: cacheFailed})
		}
		return s.Load(env, Load{Key: key, Stamp: uint32(reply.Value.Number)})
	}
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

// command carries out a command on a page. A Get that misses may return the stamp as its value's number.
func (p *stamps) command(env Env, c Command) (reply Reply, err error) {
	stamp := c.Token
	switch {
	case !p.isPage(c.Key):
		return env.Cache().Do(c)
	case c.Verb.OnlyReads():
		return p.get(env, c)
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

func (p *stamps) get(env Env, c Command) (reply Reply, err error) {
	page, stamp := c.Key, uint32(0)
	if p.inKey {
		if stamp, err = p.current(env, page); stamp == 0 || err != nil {
			return Reply{}, err
		}
		c.Key = page.Stamped(stamp)
	}
	if reply, err = env.Cache().Do(c); err == nil && reply.Found && !p.inKey {
		stamp, err = p.current(env, page)
	}
	switch {
	case err != nil:
		return Reply{}, err
	case reply.Found && reply.Value.Number == int64(stamp):
		return reply, nil
	case p.inKey:
		return Reply{Value: Value{Number: int64(stamp)}}, nil
	}
	return Reply{}, nil
}
