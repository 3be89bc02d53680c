package race

// This file says what each of the service's commands meant, in the verbs of package calls.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/race/proxy"
	"github.com/cachedrill/cachedrill/rows"
)

// key returns what a key is to the row, judged by the first op that uses it.
func (t *teller) key(key proxy.Key, o *op) rows.Key {
	if name, ok := t.keys[key]; ok {
		return name
	}
	space := rows.NoteSpace
	switch name := shape(key); {
	case t.rows[name], o != nil && o.deletes() && !t.read[name]: // a delete that misses the row was still meant for it
		space = rows.CopySpace
	case t.locks(t.miss)[name] || t.locks(t.write)[name]:
		space = rows.LockSpace
	}
	t.keys[key] = rows.Key(0).In(space, len(t.keys)+1)
	return t.keys[key]
}

// command adds the steps of an op: what it did to each copy, and one line for the key that matters most.
func (t *teller) command(at int, c *client, o *op) {
	call := history.Step{What: history.Called, Actor: t.actor(c), Verb: calls.Set, Key: rows.Key(0).In(rows.NoteSpace, 0), Answer: calls.Answer{Done: true}}
	effects := o.Effects
	if o.Failed() {
		effects = nil
		for _, key := range o.Keys {
			effects = append(effects, proxy.Effect{Key: key})
		}
	}
	weight := -1
	for _, e := range effects {
		step := history.Step{What: history.Called, Actor: t.actor(c), Key: t.key(e.Key, o)}
		w := 0
		if step.Key.Space() == rows.CopySpace {
			t.onCopy(at, c, o, e, &step)
			w = 2
		} else {
			onOther(o, e, &step)
		}
		if e.Changed() {
			w++
		}
		if w > weight {
			call, weight = step, w
		}
	}
	call.Place, call.Shared, call.Why = cachePlace, true, t.label(o)
	if o.Failed() {
		call.Answer = calls.Answer{Err: calls.ErrCache}
	}
	if o.background && t.jobs[c] {
		job := t.job(c)
		t.steps[at] = slices.Insert(t.steps[at], 0, history.Step{What: history.Began, Actor: job, Leader: call.Actor.ID})
		call.Actor = job
	}
	t.add(at, call)
}

// onOther describes an op on a lock, a counter or anything else that is not the row.
func onOther(o *op, e proxy.Effect, step *history.Step) {
	step.Answer = calls.Answer{Done: e.Changed(), Found: e.Before.Exists}
	switch isLock := step.Key.Space() == rows.LockSpace; {
	case isLock && (o.IfAbsent() || e.Changed() && !e.Before.Exists):
		step.Verb = calls.SetIfAbsent
	case o.deletes() || e.Changed() && !e.After.Exists:
		step.Verb = calls.Unlock
	case e.Changed() || !o.Has("GET", "MGET", "GETEX", "HGET", "HMGET", "HGETALL", "EXISTS"):
		step.Verb, step.Answer.Done = calls.Set, e.Changed() || !o.IfAbsent()
	default:
		step.Verb = calls.Get
	}
}

// onCopy describes an op on a key that holds the row, and keeps track of the copy.
func (t *teller) onCopy(at int, c *client, o *op, e proxy.Effect, step *history.Step) {
	old, had := t.copies[e.Key]
	copyStep := func(what history.Happening, value rows.Value, why string) history.Step {
		return history.Step{What: what, Key: step.Key, Value: value, Place: cachePlace, Why: why, Shared: true}
	}
	if !had && t.holdsRow(e.Key, e.Before) && !slices.ContainsFunc(t.trace[:at], func(earlier event) bool {
		return earlier.kind == executed && !earlier.op.Failed() && slices.Contains(earlier.op.Keys, e.Key)
	}) {
		old, had = t.value(0), true
		t.copies[e.Key], t.start = old, append(t.start, copyStep(history.Stored, old, history.AtStart))
	}
	replace := func(value rows.Value) {
		if had {
			t.add(at, copyStep(history.Removed, old, history.Replaced))
		}
		t.copies[e.Key] = value
		t.add(at, copyStep(history.Stored, value, ""))
	}
	value, stores := t.stored(c, o, e)
	invalidates := c.writes() && slices.ContainsFunc(t.changes(t.write), func(i int) bool { return t.write.done[i].signature == o.signature })
	switch {
	case stores:
		if known, ok := t.fetched[c]; ok && known.Version == t.value(t.answer(c)).Version && known.Version != value.Version {
			step.Actor = t.job(c) // it reloads, and answers with what it had
			t.query(at, c, step.Actor, value)
		} else {
			t.load(at, c, value)
		}
		step.Verb, step.Value, step.Answer.Done = calls.Set, value, e.Changed() || !o.Failed() && !o.conditional() && o.name() != "SET XX" && !o.IfAbsent()
		if o.conditional() || o.IfAbsent() {
			step.Verb = calls.SetIfNewer
		}
		if step.Answer.Done {
			replace(value)
		}
	case o.deletes() || e.Changed() && !t.holdsRow(e.Key, e.After) && (had || c.writes()):
		step.Verb, step.Answer.Done = calls.Delete, e.Changed()
		if had && !o.Failed() {
			delete(t.copies, e.Key)
			t.add(at, copyStep(history.Removed, old, history.Deleted))
		}
	case c.writes() && had && !o.Failed() && (e.Changed() || invalidates || o.Has("EXPIRE", "PEXPIRE")):
		step.Verb, step.Answer.Done = calls.Outdate, true
		replace(old.With(rows.Outdated))
	case invalidates:
		step.Verb = calls.Delete // a script that has found nothing to do
	case o.Has("WATCH", "EXPIRE", "PEXPIRE"):
		step.Verb, step.Key, step.Answer.Done = calls.Set, step.Key.In(rows.NoteSpace, 0), true
	default:
		step.Verb, step.Answer = calls.Get, calls.Answer{Value: old, Found: had, Done: e.Changed()}
		if e.Changed() {
			step.Verb = calls.GetOrLease
		} else if !had && e.Before.Exists {
			step.Key, step.Answer.Found = step.Key.In(rows.NoteSpace, 0), true // a lease or a marker
		}
		if had && !o.Failed() {
			t.fetched[c] = old
		}
	}
}

// stored returns the value that an op stores or tries to store. Where Redis does not show it, a writer stores its own, and
// a reader the one that it returns.
func (t *teller) stored(c *client, o *op, e proxy.Effect) (rows.Value, bool) {
	w := newest(t.words.in(e.After.Content))
	if e.Changed() && w != 0 && w != newest(t.words.in(e.Before.Content)) {
		return t.value(w), true
	}
	if !t.stores[o.signature] {
		return rows.Value{}, false
	}
	w = 0
	for _, command := range o.Commands {
		for _, argument := range command {
			w = max(w, newest(t.words.in(argument)))
		}
	}
	switch {
	case !t.opaque:
		return t.value(w), w != 0
	case c.writes():
		return t.value(c.word), true
	}
	return t.value(t.answer(c)), true
}
