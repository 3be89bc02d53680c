package race

// This file gets to know the service before the search: that it works, which keys hold the row, and when it commits.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/race/proxy"
)

// profile is what the survey found.
type profile struct {
	read   map[string]bool // the shapes of the keys that reads use
	rows   map[string]bool // of those that hold a copy of the row
	kept   map[string]bool // of those that are not removed between schedules, such as a session
	beside map[string]bool // the signatures of ops that every request sends alike, such as a rate limit's
	noise  map[string]bool // and of those that no request causes, such as a heartbeat
	stores map[string]bool // of those that store the row

	mayLimit  []proxy.Key   // kept keys that each request changes: a session, or a rate limit without a counter
	delay     time.Duration // from the answer to a write until the end of its background work
	opaque    bool          // the word cannot be seen in Redis
	lists     bool          // a read shows earlier values too
	inProcess bool          // a read can be answered without Redis

	miss, write, coldWrite *client // requests that ran alone; write found the row cached
	commit                 int     // how many of write's ops come before its commit, or -1 if that could not be seen
}

// moment is long enough for a command that a client sends without waiting for anything.
const moment = 20 * time.Millisecond

var (
	aReader = Client{Role: history.Reader}
	aWriter = Client{Role: history.Writer}
)

// runFreely runs a request without holding anything.
func (s *session) runFreely(role Client) *client {
	c := s.newRun().add(role)
	s.start(c)
	for until := time.Now().Add(s.Timeout); !c.ended; {
		switch o, ended := s.receive(time.Until(until)); {
		case ended != nil:
			c.ended, s.lastWrite = true, time.Now()
		case o == nil || time.Now().After(until):
			s.fail(s.hangs(c))
		default:
			s.perform(o, proxy.Claimed)
			o.Deliver()
			c.done = append(c.done, o)
		}
	}
	return c
}

// mustWrite writes, and waits for the background work.
func (s *session) mustWrite(instance int, wait time.Duration) (c *client, late []*op) {
	if c = s.runFreely(Client{Role: history.Writer, Instance: instance}); c.err != nil {
		s.fail(s.failed(c))
	}
	return c, s.idle(wait)
}

// afterWork is how long to wait for what a request leaves to the background, once that has been measured.
func (s *session) afterWork() time.Duration { return moment + s.delay*5/4 }

// awaitService returns once a request has reached Redis, and each instance answers.
func (s *session) awaitService() {
	const pause, whileAnswering = 100 * time.Millisecond, 5 * time.Second
	began, until, told := time.Now(), time.Now().Add(s.Wait), false
	for i, reached := 0, false; i < max(len(s.Reads), len(s.Writes)); {
		c := s.runFreely(Client{Role: history.Reader, Instance: i})
		if c.err == nil || len(c.done) > 0 {
			reached = reached || len(c.done) > 0
			c = s.runFreely(Client{Role: history.Writer, Instance: i})
		}
		if reached = reached || len(c.done) > 0; reached && c.err == nil {
			i++
			continue
		}
		if soon := time.Now().Add(whileAnswering); (c.err == nil && c.output != "" || c.writes() && c.err != nil) && soon.Before(until) {
			until = soon
		}
		switch {
		case c.err != nil && (notFound(c.err) || time.Now().After(until)):
			s.fail(s.failed(c))
		case time.Now().After(until):
			s.fail(s.neverConnects())
		case !told && time.Since(began) > time.Second:
			told = true
			s.Progress("waiting for the service, which is to use the Redis at " + s.server.Address())
		}
		s.idle(pause)
	}
}

func (s *session) survey() {
	s.profile = profile{read: map[string]bool{}, rows: map[string]bool{}, kept: map[string]bool{}, beside: map[string]bool{}, noise: map[string]bool{}, stores: map[string]bool{}}
	s.habits, s.sends, s.slowest = map[string]*habit{}, map[string]bool{}, 0
	s.watchBackground(s.runFreely(aReader), s.runFreely(aReader))
	s.runFreely(aReader)
	s.idle(moment)
	s.runFreely(aReader)
	hit := s.runFreely(aReader)
	write, late := s.mustWrite(0, s.afterWork())
	write.done = append(write.done, late...)
	s.sortKeys(hit, write)
	s.checkVisible(write)
	for i := 1; i < len(s.Writes); i++ {
		write, _ = s.mustWrite(i, s.afterWork())
		s.checkVisible(write)
	}
	s.rehearse()
	s.findCommit()
}

// watchBackground measures for how long after a write the service goes on working on what reads use.
func (s *session) watchBackground(first, second *client) {
	const periodic = 4 // so many ops of a kind are a timer's
	for _, o := range first.done {
		for _, key := range o.Keys {
			s.read[shape(key)] = s.read[shape(key)] || slices.ContainsFunc(second.done, func(other *op) bool { return other.touches(map[string]bool{shape(key): true}) })
		}
	}
	_, late := s.mustWrite(0, s.Settle)
	count := map[string]int{}
	for _, o := range late {
		count[o.signature]++
	}
	for _, o := range late {
		switch {
		case o.touches(s.read) && (count[o.signature] < periodic+len(s.Writes) || o.deletes()):
			s.delay = max(s.delay, o.Arrived.Sub(s.lastWrite))
		case count[o.signature] >= periodic:
			s.noise[o.signature] = true
		}
	}
}

// usage is what one request did with the keys of one shape.
type usage struct {
	signatures      []string
	keys            []proxy.Key
	changed, counts bool
	last            proxy.Entry
}

func (s *session) usages(c *client) map[string]usage {
	all := map[string]usage{}
	for _, o := range c.done {
		for _, e := range o.Effects {
			if u := all[shape(e.Key)]; !s.noise[o.signature] {
				all[shape(e.Key)] = usage{append(u.signatures, o.signature), append(u.keys, e.Key), u.changed || e.Changed(), u.counts || o.counts(), e.After}
			}
		}
	}
	return all
}

// sortKeys finds the keys beside the row: those that a hit changes for good, as a rate limit does, and those
// that reads and writes use alike and leave as they are, such as a session.
func (s *session) sortKeys(hit, write *client) {
	reads, writes := s.usages(hit), s.usages(write)
	aside := map[string]bool{}
	for name, r := range reads {
		w, written := writes[name]
		alike, hasWord := slices.Equal(r.signatures, w.signatures), len(s.words.in(r.last.Content+w.last.Content)) > 0
		aside[name] = !hasWord && r.last.Exists && (r.changed && (alike || !written) || alike && !w.changed)
		if s.kept[name] = aside[name] && !r.counts; s.kept[name] && r.changed {
			s.mayLimit = append(s.mayLimit, r.keys...)
		}
		if hasWord || aside[name] && r.counts || !aside[name] && w.changed && !w.counts {
			for _, key := range append(r.keys, w.keys...) {
				s.server.Adopt(key)
			}
		}
	}
	for _, o := range append(slices.Clone(hit.done), write.done...) {
		if len(o.Keys) > 0 && !slices.ContainsFunc(o.Keys, func(key proxy.Key) bool { return !aside[shape(key)] }) {
			s.beside[o.signature] = true
		}
	}
}

// checkVisible makes sure that each read shows a write once the cached keys are removed.
func (s *session) checkVisible(write *client) {
	for i := range s.Reads {
		for began := time.Now(); ; {
			s.clear()
			c := s.runFreely(Client{Role: history.Reader, Instance: i})
			if s.idle(moment); slices.Contains(c.shown, write.word) {
				s.lists = s.lists || len(c.shown) > 1
				break
			}
			switch waited := time.Since(began); {
			case waited > s.Settle+2*time.Second:
				s.fail(s.neverShows(c, write))
			case waited > s.Settle/2 && c.err == nil:
				s.suspect(c)
			}
			s.idle(50 * time.Millisecond)
		}
	}
}

// suspect lets the keys be removed that a stale read has only looked at. One of them may be the row, although it was
// cached before the search or seemed to be beside the row.
func (s *session) suspect(read *client) {
	for name, u := range s.usages(read) {
		if u.changed {
			continue
		}
		s.kept[name] = false
		for i, key := range u.keys {
			s.server.Adopt(key)
			delete(s.beside, u.signatures[i])
		}
	}
}
