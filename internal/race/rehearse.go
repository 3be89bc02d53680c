package race

// This file completes the survey with requests that are held at each step.

import (
	"maps"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/race/proxy"
)

// rehearse runs each kind of request alone, a step at a time.
func (s *session) rehearse() {
	alone := func(role Client) *client { return s.newRun().alone(role) }
	s.clear()
	s.miss = alone(aReader)
	alone(aReader) // a tier inside the process may be filled only by a hit
	hit := alone(aReader)
	s.write = alone(aWriter)
	s.clear()
	s.coldWrite = alone(aWriter)
	warm := alone(aReader)
	s.inProcess = len(s.miss.done) == 0 || len(hit.done) == 0 || len(warm.done) == 0 || s.server.Tracking()
	s.findRows(hit)
	s.findStores()
	s.inProcess = s.inProcess || len(s.rows) > 0 && !slices.ContainsFunc(hit.done, func(o *op) bool { return o.touches(s.rows) || o.HasScript() })
	if len(s.rows) == 0 { // if the copies are elsewhere, to reset a counter would make an old one valid again
		for name, u := range s.usages(s.coldWrite) {
			s.kept[name] = s.kept[name] || u.counts
		}
	}
}

// findRows finds the keys that hold the row.
func (s *session) findRows(hit *client) {
	filled, hits, written := s.usages(s.miss), s.usages(hit), s.usages(s.coldWrite)
	for name := range filled {
		s.read[name] = true
	}
	for _, used := range []map[string]usage{filled, written} {
		for name, u := range used {
			if s.read[name] && len(s.words.in(u.last.Content)) > 0 {
				s.rows[name] = true
			}
		}
	}
	if s.opaque = len(s.rows) == 0; s.opaque {
		for name, u := range filled { // the row is what a miss stores last, and a hit reads
			if _, read := hits[name]; u.changed && u.last.Exists && (read || s.inProcess) && !written[name].counts {
				s.rows[name] = true
			}
		}
	}
}

// findStores finds the ops that store the row. Where the word cannot be seen, each is a request's last change of its key.
func (s *session) findStores() {
	for _, c := range []*client{s.miss, s.coldWrite, s.write} {
		stored := map[proxy.Key]string{}
		for _, o := range c.done {
			for _, e := range o.Effects {
				if s.rows[shape(e.Key)] && e.Changed() && e.After.Exists && (s.opaque || newest(s.words.in(e.After.Content)) > newest(s.words.in(e.Before.Content))) {
					stored[e.Key] = o.signature
				}
			}
		}
		for signature := range maps.Values(stored) {
			s.stores[signature] = true
		}
	}
}

// rowTTL returns the ttl that a miss gives the row, or 0 if it gives none.
func (s *session) rowTTL() (ttl time.Duration) {
	for _, o := range s.miss.done {
		for _, e := range o.Effects {
			if s.rows[shape(e.Key)] && (e.Changed() || o.Has("EXPIRE", "PEXPIRE")) {
				ttl = max(e.After.TTL, 0)
			}
		}
	}
	return ttl
}

func (s *session) holdsRow(key proxy.Key, entry proxy.Entry) bool {
	return entry.Exists && s.rows[shape(key)] && (s.opaque || len(s.words.in(entry.Content)) > 0)
}

// findCommit holds a write before each of its ops, and looks whether the database has the new value yet.
func (s *session) findCommit() {
	s.readDatabase()
	s.filled, s.commit = false, -1
	r := s.newRun()
	w := r.add(Client{Role: history.Writer, Instance: 1})
	defer r.finish()
	for r.step(w, proxy.Frozen); !w.ended; r.step(w, proxy.Frozen) {
		if !r.ready(w) || s.inProcess {
			return
		}
		if w.next() == nil || w.pending[0].executed {
			continue
		}
		probe := r.add(aReader)
		r.remove()
		for r.step(probe, proxy.Frozen); r.ready(probe); {
			r.step(probe, proxy.Frozen)
		}
		if probe.active() || len(probe.shown) == 0 {
			return
		}
		if r.remove(); slices.Contains(probe.shown, w.word) {
			break
		}
	}
	s.commit = len(w.done)
}
