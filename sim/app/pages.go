package app

// This file runs, beside a write to a row, the handlers of the pages that it changes: see strategies/pages.go.
//
// They start when the writer is about to send its query, and the query waits until each of them has come to
// its own commit, or has ended. When it returns they all go on, and the write ends with the last of them.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/app/stamped"
	"github.com/cachedrill/cachedrill/sim/db"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/workload"
)

// mostPageHandlers bounds the memory of one write.
const mostPageHandlers = 100_000

// pageWrite is shared by a writer and the handlers of its pages.
type pageWrite struct {
	writer   *task
	write    rows.Write
	waiting  []rows.Key // pages whose handlers have yet to start
	handlers []*task    // nil where one has ended
	parked   []ref      // at their commit, or at the start of their transaction
	running  int
	version  rows.Version // that the write has committed as
	err      error        // the first that a handler has returned

	succeeded bool // the query that the writer has just had answered
	committed bool
	split     bool // the writer's one query goes as a transaction, because a page's pattern acts within one
	ending    bool // the writer's own handler has returned
}

// followPages tells the database and the oracle of the derived kinds.
func (s *Service) followPages() {
	s.db.PageChanged = s.pageChanged
	for _, a := range s.Regions {
		a.notePages()
	}
	home := s.Regions[0]
	for _, k := range home.Kinds {
		if data := home.config.Data[k.Index]; data.Derived() {
			var outdated func(rows.Key)
			if k.checksTags {
				outdated = s.checkTags
			}
			home.oracle.FollowPages(k.Index, uint64(data.Keys), outdated)
			s.db.FollowPages(k.Index, db.PageKind{Stream: int(k.stream), OnlyList: k.ReadsMembers})
		}
	}
}

func (a *App) notePages() {
	a.checker, a.stores.TagChanged = stamped.New(a.engine, a.cache, a.db.Rows, a.pages, a.config.Plans), a.tagChanged
	for _, k := range a.Kinds {
		for _, pages := range a.Kinds {
			k.isShown = k.isShown || a.pages.Shows(pages.Index, k.Index)
		}
		if k.ReadsMembers {
			k.keysPerRead = int64(a.config.Data[k.Index].Members())
			a.mostKeysPerRead = max(a.mostKeysPerRead, k.keysPerRead)
		}
	}
}

func (s *Service) checkTags(page rows.Key) {
	for _, a := range s.Regions {
		a.checker.Check(page)
	}
}

// IsShown reports whether the pages of a derived kind are built from this one.
func (k *Kind) IsShown() bool { return k.isShown }

// knowsOf reports whether the kind's strategy can tell that a write has changed a page.
func (k *Kind) knowsOf(c workload.Change) bool {
	return k.Lists && !k.CoversLists && c.Reason != workload.ShowsRow || c.Reason&workload.ShowsRow != 0 && !k.WritesByRow && !k.ReadsMembers
}

// pageWriteOf returns a write as the strategy of one of its pages sees it.
func (a *App) pageWriteOf(write rows.Write, page rows.Key) rows.Write {
	return rows.Write{Key: page, Op: rows.Update, Value: rows.Value{Version: write.Value.Version}.WithSize(int64(a.config.Population.Size(page)))}
}

// pageChanged is told by the database of each page that a commit has changed.
func (s *Service) pageChanged(by db.Client, write rows.Write, c workload.Change, before rows.Version, first bool) {
	a := s.Regions[0]
	if first {
		s.reportCopies(c.Page)
	}
	k := a.Kinds[c.Page.Data()]
	if a.tap.Watches(c.Page) {
		writer, _ := by.(*task)
		a.observeCommit(writer, a.pageWriteOf(write, c.Page), before, a.db.Rows.Get(c.Page), c.Reason&workload.ShowsRow == 0 || k.ReadsMembers)
	}
	if len(k.Triggers) == 0 {
		return
	}
	change := rows.Write{Key: c.Page, Op: rows.Update, Value: a.db.Rows.Get(c.Page)}
	for _, a := range s.Regions {
		k := a.Kinds[k.Index]
		if k.knowsOf(c) {
			a.addChangeJobs(k, assembly.OnReplicated, change)
		}
		if k.knowsOf(c) || k.CoversLists || k.WritesByRow && c.Reason&workload.ShowsRow != 0 {
			a.addChangeJobs(k, assembly.OnChange, change)
		}
	}
}

func (a *App) tagChanged(tag rows.Key, place, why string) {
	if a.checker.TagChanged(tag); a.tap.Watch != nil && why != "" {
		a.observeLostTag(tag, place, why)
	}
}

// changedPage picks one of the pages of a kind that the task's write has changed, if there is one.
func (t *task) changedPage(data int) (rows.Key, bool) {
	changes := slices.DeleteFunc(t.app.pages.Changes(nil, t.message.Write), func(c workload.Change) bool { return c.Page.Data() != data })
	if len(changes) == 0 || t.pages == nil {
		return 0, false
	}
	return changes[t.rand.Below(uint64(len(changes)))].Page, true
}

// awaitPages comes before each of a writer's queries that write. It reports whether the query must not be sent
// now, and if so whether the call has been answered.
func (t *task) awaitPages() (held, answered bool) {
	if t.Call.Kind == calls.KindRollback || t.Call.Kind == calls.KindApplyMany {
		return false, false
	}
	if t.Call.Kind != calls.KindCommit && (t.pages == nil || t.pages.committed) {
		t.startPages()
	}
	switch p := t.pages; {
	case p == nil:
	case p.running > 0:
		t.join()
		return true, false
	case p.err != nil && !p.committed: // as under on_invalidate_error: fail
		if t.transaction != 0 {
			t.rollBack()
		}
		t.Record().Err = calls.Code(p.err)
		return true, true
	case t.Call.Kind == calls.KindApply && p.waitsToBegin():
		p.split, t.Call.Kind = true, calls.KindBegin
	}
	return false, false
}

func (t *task) join() {
	t.state = joining
	t.arm()
}

func (t *task) startPages() {
	a, write := t.app, t.Call.Write()
	write.Draw = t.message.Draw
	p := t.pages
	if p == nil {
		p = &pageWrite{writer: t}
	}
	p.write, p.committed, p.split = write, false, false
	var inTurn []rows.Key
	keys := make([]rows.Key, 0, 8)
	for _, c := range a.db.Changes(write) {
		if k := a.Kinds[c.Page.Data()]; k.PlainWrite || !k.knowsOf(c) {
			continue
		} else if k.WritesInTurn {
			inTurn = append(inTurn, c.Page)
		} else {
			keys = append(keys, c.Page)
		}
	}
	if len(keys) > mostPageHandlers {
		panic(engine.Aborted{Err: fmt.Errorf("one write changes %d pages, and a pattern that handles each is simulated up to 100,000; scale the pages down", len(keys))})
	}
	t.pages, p.waiting = p, inTurn
	p.running++ // or a handler that parks at once would resume the writer
	a.cache.Pipeline(func() {
		for _, key := range keys {
			p.start(a.Kinds[key.Data()], key)
		}
		for _, k := range a.Kinds {
			if k.WritesByRow && a.pages.Shows(k.Index, write.Key.Data()) {
				p.start(k, write.Key)
			}
		}
	})
	p.startInTurn()
	p.running--
}

// startInTurn starts the next handler of those that take a lock. One after another and in the order of their
// keys, two writers cannot each hold a lock that the other waits for.
func (p *pageWrite) startInTurn() {
	for p.running == 1 && len(p.waiting) > 0 && p.err == nil && !p.ending {
		key := p.waiting[0]
		p.waiting = p.waiting[1:]
		p.start(p.writer.app.Kinds[key.Data()], key)
	}
}

func (p *pageWrite) start(k *Kind, key rows.Key) {
	w := p.writer
	a := w.app
	t := a.newTask(key, a.engine.NextOrder(), w.rand.Fork())
	t.kind, t.instance, t.since, t.Caller = k, w.instance, w.since, w.Caller
	t.request = request{tally: w.tally, arrived: w.arrived, deadline: never, stream: w.stream, op: rows.Update, unlucky: w.unlucky}
	t.attempted, t.pages, t.forPage = true, p, len(p.handlers)+1
	if t.message.Write = p.write; key != p.write.Key {
		t.message.Write = a.pageWriteOf(p.write, key)
	}
	p.handlers = append(p.handlers, t)
	p.running++
	t.run()
}

func (p *pageWrite) waitsToBegin() bool {
	return slices.ContainsFunc(p.parked, func(r ref) bool {
		t := p.writer.app.deref(r)
		return t != nil && t.Call.Kind == calls.KindBegin
	})
}

// parkAtCommit stands in for a query by which a page's handler would write, and reports whether it is answered already.
func (t *task) parkAtCommit() bool {
	p := t.pages
	switch {
	case t.Call.Kind == calls.KindRollback:
		t.Record()
	case p.committed:
		t.recordCommit()
	case p.ending:
		t.Record().Err = calls.ErrDB
	default:
		t.state, p.parked = joining, append(p.parked, t.ref())
		p.pause()
		return false
	}
	return true
}

func (t *task) recordCommit() {
	t.Record().Value = t.app.db.Rows.Get(t.message.Key).From(rows.FromDB)
}

// pause is told that a handler has parked or ended. After the last, the writer goes on.
func (p *pageWrite) pause() {
	p.running--
	if w := p.writer; p.running == 0 && w.state == joining {
		w.wait(running, w.app.engine.Now, w.app.events.pagesPause)
	}
}

func (t *task) afterPages() {
	p := t.pages
	p.running++
	p.startInTurn()
	switch p.running--; {
	case p.running > 0:
		t.join()
	case p.ending:
		t.end(t.value, t.err)
	default:
		t.performLate()
	}
}

// notePageQuery is told how a query ended, and reports whether that answers the handler's call.
func (t *task) notePageQuery(answer *calls.Answer, begun bool) bool {
	if t.Call.Kind.ReadsRows() {
		return true
	}
	t.pages.succeeded, t.pages.version = answer.Err == 0, answer.Value.Version
	return !t.pages.split || !begun
}

// resumePages lets the pages' handlers go on after the writer's query has succeeded.
func (t *task) resumePages() {
	a, p, begun := t.app, t.pages, t.Call.Kind == calls.KindBegin
	parked := p.parked
	p.parked, p.committed = nil, !begun
	a.cache.Pipeline(func() {
		for _, r := range parked {
			switch page := a.deref(r); {
			case page == nil:
			case begun && page.Call.Kind != calls.KindBegin:
				p.parked = append(p.parked, r)
			default:
				page.recordCommit()
				page.now = t.now
				p.running++
				page.run()
			}
		}
	})
}

// failPages ends the wait of the handlers that are parked, since no commit will come.
func (p *pageWrite) failPages(err calls.Error) {
	a := p.writer.app
	for _, r := range p.parked {
		if page := a.deref(r); page != nil {
			page.Record().Err = err
			p.running++
			page.wait(running, a.engine.Now, a.events.answerArrives)
		}
	}
	p.parked = nil
}

// stopPages stops the pages' handlers along with a writer whose client has left.
func (p *pageWrite) stopPages() {
	p.waiting = nil
	p.failPages(calls.ErrTimeout)
	for _, t := range p.handlers {
		if t != nil {
			t.now = t.app.engine.Now
			t.stop()
		}
	}
}

// endWithPages is the end of a handler that shares a pageWrite. It reports whether that is a writer which may end
// now, and with which error.
func (t *task) endWithPages(value rows.Value, err error) (bool, error) {
	p := t.pages
	if t.forPage > 0 {
		if t.state == joining { // it was killed while parked
			p.running++
		}
		if p.handlers[t.forPage-1] = nil; !p.ending || p.committed {
			p.err = cmp.Or(p.err, err)
		}
		t.release()
		p.pause()
		return false, nil
	}
	p.ending = true
	if p.failPages(calls.ErrDB); p.running == 0 {
		return true, cmp.Or(err, p.err)
	}
	t.value, t.err = value, err
	t.turn++ // if it was killed, it may have been waiting for something else
	t.exchange.Serial++
	t.join()
	return false, nil
}
