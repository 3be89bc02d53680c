package race

// This file turns a trace into a history, which package explain tells. Redis's side of it was seen. The queries are
// placed by what the survey found and by the values that turned up.

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/race/proxy"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/rows"
)

// The places and the job of a story.
const (
	cachePlace, dbPlace, memoryPlace = "cache", "db", "process"
	backgroundJob                    = "background"
)

// teller gathers the steps of each place in the trace.
type teller struct {
	*outcome
	start    []history.Step
	steps    [][]history.Step
	commits  map[*client]int // places in the trace
	versions map[word]rows.Version
	keys     map[proxy.Key]rows.Key
	copies   map[proxy.Key]rows.Value // what the cache holds
	fetched  map[*client]rows.Value
	jobs     map[*client]bool
}

// tell returns the story of a harm that the schedule did.
func (o *outcome) tell(harm explain.Harm) (story *results.Story) {
	guesses := []int{o.commit}
	if o.commit < 0 {
		guesses = []int{0, len(o.write.done)}
		if changes := o.changes(o.write); changes != nil {
			guesses[0] = changes[0]
		}
	}
	for _, commit := range guesses {
		if story = explain.Tell(o.history(harm, commit), harm); story.Cause != "" {
			return story
		}
	}
	story.Title, story.Cause = "A read is stale", string(explain.Unexplained)
	story.Summary = "A read through the cache returned another value than one without it, for a reason that the commands do not show."
	return story
}

func (o *outcome) history(harm explain.Harm, commit int) []history.Step {
	t := &teller{outcome: o, steps: make([][]history.Step, len(o.trace)), commits: map[*client]int{}, versions: map[word]rows.Version{},
		keys: map[proxy.Key]rows.Key{}, copies: map[proxy.Key]rows.Value{}, fetched: map[*client]rows.Value{}, jobs: map[*client]bool{}}
	t.placeCommits(commit)
	for at, e := range o.trace {
		t.translate(at, e)
	}
	wrong := slices.IndexFunc(o.clients, func(c *client) bool {
		last := o.lastWriter()
		return !c.writes() && o.answer(c) != 0 && o.answer(c) != o.truth && (c.beganAt >= o.quietAt || harm == explain.StaleRead && last != nil && last.endedAt < c.beganAt)
	})
	end := o.quietAt
	if harm == explain.StaleRead {
		end = o.clients[wrong].endedAt + 1
	}
	all := t.start
	for at, steps := range t.steps[:end] {
		for _, step := range steps {
			step.At = time.Duration(at + 1)
			all = append(all, step)
		}
	}
	if harm == explain.StaleRead {
		return all
	}
	return append(all, t.over(o.clients[wrong], time.Duration(end+1))...)
}

// over ends a history. Only the copies that the last read was given count: others may be under keys that are no longer used.
func (t *teller) over(read *client, at time.Duration) (steps []history.Step) {
	for key, name := range t.keys {
		if !slices.ContainsFunc(read.done, func(o *op) bool { return slices.Contains(o.Keys, key) }) {
			steps = append(steps, history.Step{At: at, What: history.Hidden, Key: name, Place: cachePlace})
		}
	}
	for _, step := range t.steps[read.endedAt] {
		if step.What == history.Stored {
			step.At = at
			steps = append(steps, step)
		}
	}
	return append(steps, history.Step{At: at, What: history.Over})
}

// placeCommits puts each commit just before the op that followed it in the survey, and numbers the versions.
func (t *teller) placeCommits(before int) {
	var writers []*client
	for _, c := range t.clients {
		failed := c.err != nil || slices.ContainsFunc(c.done, func(o *op) bool { return o.Failed() })
		if !c.writes() || c.word != t.truth && (failed || t.lastWriter() == nil) {
			continue
		}
		t.commits[c], writers = c.endedAt, append(writers, c)
		if before >= len(t.write.done) {
			continue
		}
		alike := func(o *op) bool { return o.signature == t.write.done[before].signature }
		nth := len(slices.DeleteFunc(slices.Clone(t.write.done[:before]), func(o *op) bool { return !alike(o) }))
		if sent := slices.DeleteFunc(slices.Clone(c.done), func(o *op) bool { return !alike(o) }); nth < len(sent) {
			t.commits[c] = min(c.endedAt, slices.IndexFunc(t.trace, func(e event) bool { return e.op == sent[nth] }))
		}
	}
	slices.SortFunc(writers, func(a, b *client) int { return t.commits[a] - t.commits[b] })
	for i, c := range writers {
		t.versions[c.word] = rows.Version(i + 1)
	}
}

// value returns a word as a value. All words from before the schedule are version 0.
func (t *teller) value(w word) rows.Value {
	version, committed := t.versions[w]
	if !committed && slices.ContainsFunc(t.clients, func(c *client) bool { return c.writes() && c.word == w }) {
		version = rows.Uncommitted | rows.Version(w)
	}
	return rows.Value{Version: version}.WithSize(1)
}

// written names a client's write.
func written(c *client) rows.Value {
	return rows.Value{Version: rows.Uncommitted | rows.Version(c.word)}.WithSize(1)
}

// database returns the version that the database held at a place in the trace.
func (t *teller) database(at int) (version rows.Version) {
	for c, commit := range t.commits {
		if commit <= at {
			version = max(version, t.versions[c.word])
		}
	}
	return version
}

func (t *teller) actor(c *client) history.Actor {
	return history.Actor{ID: uint32(1 + slices.Index(t.clients, c)), Role: c.Role}
}

// job returns the actor of a client's work in the background.
func (t *teller) job(c *client) history.Actor {
	return history.Actor{ID: t.actor(c).ID + uint32(len(t.clients)), Role: backgroundJob}
}

func (t *teller) add(at int, step history.Step) { t.steps[at] = append(t.steps[at], step) }

func (t *teller) translate(at int, e event) {
	c := e.client
	if commit, ok := t.commits[c]; ok && commit == at {
		row := t.value(c.word)
		t.add(at, history.Step{What: history.Committed, Actor: t.actor(c), Op: rows.Update, Value: written(c), Place: dbPlace, Answer: calls.Answer{Value: row}, Before: row.Version - 1})
	}
	switch {
	case e.kind == resumed && at == c.beganAt && c.writes():
		t.add(at, history.Step{What: history.Began, Actor: t.actor(c), Value: written(c)})
	case e.kind == executed:
		t.command(at, c, e.op)
	case e.kind == dropped:
		value, isRow := t.copies[e.key]
		name := t.key(e.key, nil)
		if delete(t.copies, e.key); !isRow {
			value.Number = 1 // which marks a lock that someone held
		}
		t.add(at, history.Step{What: history.Removed, Key: name, Value: value, Place: cachePlace, Why: e.why, Shared: true})
	case e.kind == ended:
		t.end(at, c)
	}
}

func (t *teller) end(at int, c *client) {
	answer := history.Step{What: history.Answered, Actor: t.actor(c), Op: rows.Read, Arrived: time.Duration(c.beganAt + 1), Final: true}
	_, committed := t.commits[c]
	switch {
	case c.writes():
		answer.Op, answer.Value = rows.Update, written(c)
		if !committed || c.err != nil {
			answer.Answer.Err, answer.Why = calls.ErrRefused, "with an error"
		}
		if t.jobs[c] = len(c.done) > 0 && c.done[len(c.done)-1].background; t.jobs[c] {
			t.add(at, history.Step{What: history.Called, Actor: t.actor(c), Kind: calls.KindSpawn, Why: backgroundJob})
		}
	case t.answer(c) == 0:
		answer.Answer.Err, answer.Why = calls.ErrRefused, "shows no value"
	default:
		answer.Answer.Value = t.value(t.answer(c))
		t.load(at, c, answer.Answer.Value)
	}
	t.add(at, answer)
	t.add(at, history.Step{What: history.Ended, Actor: t.actor(c)})
}

// load explains how a reader came by a value that Redis had not given it: by a query, or else from another reader
// or from its own process.
func (t *teller) load(at int, c *client, value rows.Value) {
	if known, ok := t.fetched[c]; c.writes() || ok && known.Version == value.Version {
		return
	}
	t.fetched[c] = value
	step := history.Step{What: history.Called, Actor: t.actor(c), Answer: calls.Answer{Value: value, Found: true}}
	if t.query(at, c, step.Actor, value) {
		return
	}
	for _, leader := range t.clients {
		if known, ok := t.fetched[leader]; ok && leader != c && known.Version == value.Version && leader.endedAt > c.beganAt {
			step.Kind, step.Leader, step.Local = calls.KindAwait, t.actor(leader).ID, true
			t.add(at, step)
			return
		}
	}
	step.Answer.Value = value.From(rows.FromLocal)
	step.Kind, step.Verb, step.Place, step.Local = calls.KindCommand, calls.Get, memoryPlace, true
	t.add(at, history.Step{What: history.Stored, Value: value, Place: memoryPlace, Local: true})
	t.add(at, step)
}

// query adds a read of the database where a client last ran while the database held a value, if it ever did.
func (t *teller) query(before int, c *client, actor history.Actor, value rows.Value) (added bool) {
	for at := before; at >= c.beganAt; at-- {
		if e := t.trace[at]; e.client == c && e.kind != executed && t.database(at) == value.Version {
			t.add(at, history.Step{What: history.Called, Actor: actor, Kind: calls.KindRead, Place: dbPlace, Answer: calls.Answer{Value: value, Found: true}})
			return true
		}
	}
	return false
}

// label names an op and its keys. It shows no argument that could be a value.
func (t *teller) label(o *op) string {
	const mostKeys = 3
	parts := []string{o.name()}
	for i, key := range o.Keys {
		if i == mostKeys {
			parts = append(parts, "…")
			break
		}
		quoted := strconv.Quote(t.words.pattern.ReplaceAllString(key.Name, "…"))
		parts = append(parts, quoted[1:len(quoted)-1])
	}
	return strings.Join(parts, " ")
}
