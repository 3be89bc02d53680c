package app

// This file tells an observer what handlers do.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/queue"
)

// tell passes on a step of the task.
func (t *task) tell(step history.Step) {
	a, before := t.app, t.observed
	t.observed = a.tap.Watch != nil && t.forPage == 0 // a page's handler counts as its writer, and ends before it
	if t.observed && !before && t.mayFillTier() {
		a.observedReaders[t.message.Key] = append(a.observedReaders[t.message.Key], t)
	}
	a.tap.Observe(step)
}

// mayFillTier reports whether the task is a read that has looked in one of many instances' tiers.
func (t *task) mayFillTier() bool {
	return !t.isJob && t.op == rows.Read && !t.detached && len(t.app.lazy) > 0 && len(t.app.instances) > fewInstances
}

func (t *task) actor() history.Actor {
	actor := history.Actor{ID: t.Caller.Token, Role: history.Reader, Instance: t.Caller.Instance, Region: t.app.stores.RegionName}
	if t.isJob {
		actor.Role = t.job.spec.Name
	} else if t.op != rows.Read {
		actor.Role = history.Writer
	}
	return actor
}

func (t *task) step(what history.Happening) history.Step {
	step := history.Step{
		At: t.now, What: what, Actor: t.actor(), Key: t.message.Key, Op: t.op,
		Arrived: t.arrived, Stream: int(t.stream), Own: t.own,
	}
	if t.isJob || t.op != rows.Read {
		step.Value = t.message.Value
	}
	if t.isJob {
		step.Leader = t.job.parent
	}
	return step
}

func (t *task) observeStart() {
	if t.app.tap.Watch != nil && t.kind.isShown && !t.isJob && t.op != rows.Read {
		t.app.observeOnPages(t.message.Write, t.step(history.Began), t.tell)
	}
	if tap := t.app.tap; tap.On() && (tap.Watch == nil || t.isJob || t.op != rows.Read) && tap.Watches(t.message.Key) {
		t.tell(t.step(history.Began))
	}
}

func (t *task) observeEnd() {
	a, key := t.app, t.message.Key
	if i := slices.Index(a.observedReaders[key], t); i >= 0 {
		a.observedReaders[key] = slices.Delete(a.observedReaders[key], i, i+1)
	}
	a.tap.Observe(t.step(history.Ended))
}

func (t *task) observeAnswer(value rows.Value, err error, final bool) {
	if t.app.tap.On() {
		t.tellAnswer(value, err, final)
	}
}

func (t *task) tellAnswer(value rows.Value, err error, final bool) {
	tap := t.app.tap
	if tap.Watch != nil && t.kind.isShown && t.op != rows.Read {
		t.app.observeOnPages(t.message.Write, t.answerStep(value, err, final), t.tell)
	}
	gathers := t.batch != nil && !t.part
	if t.op == rows.Read && !tap.Follows(t.arrived) || gathers && tap.Watch != nil || !tap.Watches(t.message.Key) {
		return
	}
	step := t.answerStep(value, err, final)
	if gathers {
		step.What = history.Gathered
	} else if t.part {
		step.Leader = t.batch.token
	}
	t.tell(step)
}

func (t *task) answerStep(value rows.Value, err error, final bool) history.Step {
	step := t.step(history.Answered)
	step.Answer.Value, step.Answer.Err, step.Final = value, calls.Code(err), final
	if err != nil && t.placed && t.instance.crashed {
		step.Why = history.Crashed
	}
	return step
}

// observeDropped tells that a job has died with its instance.
func (t *task) observeDropped() {
	if t.app.tap.Watches(t.message.Key) {
		step := t.step(history.Dropped)
		step.Why = history.Crashed
		t.tell(step)
	}
}

func (a *App) observeDelayed(j *queue.Job) {
	if a.tap.Watches(j.Message.Key) {
		a.tap.Observe(history.Step{
			At: a.engine.Now, What: history.Delayed, Actor: history.Actor{ID: tokenOf(j.Order), Role: j.Spec.Name, Region: a.stores.RegionName},
			Key: j.Message.Key, Value: j.Message.Value, Stream: int(j.Stream), Leader: j.Parent,
		})
	}
}

func (t *task) observeLostBroadcast(to *instance) {
	if t.app.tap.Watches(t.Call.Key) {
		t.tell(history.Step{At: t.now, What: history.Dropped, Actor: t.actor(), Key: t.Call.Key, Kind: calls.KindBroadcast, To: to.index})
	}
}

func (t *task) observeCutOff(to *App) {
	if t.app.tap.Watches(t.Call.Key) {
		t.tell(history.Step{At: t.now, What: history.Dropped, Actor: t.actor(), Key: t.Call.Key, Kind: t.Call.Kind, Region: to.stores.RegionName, Why: history.CutOff})
	}
}

// observeLateCommand tells that a command which changes an entry will arrive after its timeout.
func (t *task) observeLateCommand() {
	if call, n := &t.Call, t.exchange.Node; n != nil && !call.Verb.Reads() && t.app.tap.Watches(call.Key) {
		t.tell(history.Step{At: t.now, What: history.Delayed, Actor: t.actor(), Key: call.Key, Value: call.Value, Verb: call.Verb, Place: n.Name})
	}
}

// observeCommit tells of a commit by a task, or by nobody.
// List is set for a page that the write has changed by a list alone.
func (a *App) observeCommit(by *task, write rows.Write, before rows.Version, row rows.Value, list bool) {
	step := history.Step{
		At: a.engine.Now, What: history.Committed, Key: write.Key, Value: write.Value, Op: write.Op, List: list,
		Place: a.db.Primary().Name, Region: a.stores.RegionName, Answer: calls.Answer{Value: row}, Before: before,
	}
	if k := a.Kinds[write.Key.Data()]; k.FollowsCommits() {
		step.Why = history.LoggedIn(k.Remote)
	}
	if list && a.Kinds[write.Key.Data()].IgnoresLists() {
		step.Why = history.Unlisted
	}
	if by == nil {
		a.tap.Observe(step)
		return
	}
	step.Actor = by.actor()
	by.tell(step)
}

func (a *App) observeSoldOut(write rows.Write) {
	if a.tap.On() && a.tap.Watch == nil {
		a.tap.Observe(history.Step{At: a.engine.Now, What: history.SoldOut, Key: write.Key, Value: write.Value, Op: write.Op})
	}
}

func (t *task) observeAccept(command *calls.Command) {
	if a, key := t.app, command.Key.Row(); a.tap.Watches(key) {
		t.tell(history.Step{At: a.engine.Now, What: history.Accepted, Actor: t.actor(), Key: key, Value: command.Value, Before: a.db.Rows.Get(key).Version})
	}
}

func (a *App) observeRogue(write rows.Write) {
	now := a.engine.Now
	step := history.Step{At: now, What: history.Answered, Key: write.Key, Value: write.Value, Op: write.Op, Arrived: now, Stream: -1}
	if a.tap.Watches(write.Key) {
		a.tap.Observe(step)
	}
	if a.tap.Watch != nil && a.pages != nil {
		a.observeOnPages(write, step, a.tap.Observe)
	}
}

func (t *task) observeCall(place string, answer *calls.Answer) {
	if t.app.tap.On() {
		t.observeCommand(place, &t.Call.Command, answer)
	}
}

// observeServed tells the fill of a block once for each of its rows, and any other command once.
func (t *task) observeServed(n *cache.Node, command *calls.Command, answer *calls.Answer) {
	if command.Key.Space() == rows.TagSpace {
		t.observeTag(n, command, answer)
		return
	}
	if t.Call.Kind != calls.KindFillRows {
		t.observeCommand(n.Name, command, answer)
		return
	}
	for _, item := range t.Call.Items {
		t.observeCommand(n.Name, &calls.Command{Verb: calls.Set, Key: item.Key.In(rows.BlockSpace, t.Call.Key.Part()), Value: item.Value}, answer)
	}
}

// observeWake files a shared answer under the waiter's row, whatever key it awaited.
func (t *task) observeWake(leader *task, place string, answer *calls.Answer) {
	if t.app.tap.Watches(t.message.Key) {
		step := t.step(history.Called)
		step.At, step.Kind, step.Place, step.Answer, step.Local, step.Leader = leader.now, calls.KindAwait, place, *answer, true, leader.Caller.Token
		t.tell(step)
	}
}

func (t *task) observeCommand(place string, command *calls.Command, answer *calls.Answer) {
	a, key, kind := t.app, command.Key, t.Call.Kind
	if kind.EndsTransaction() || kind == calls.KindJournal {
		key = t.message.Key
	}
	unheard := t.detached && command.Verb.Reads() // its sender has long gone on without the answer
	if unheard || !a.tap.Watches(key) || a.tap.Watch != nil && t.routine(answer) {
		return
	}
	step := t.step(history.Called)
	step.At, step.Place, step.Answer = a.engine.Now, place, *answer
	step.Kind, step.Verb, step.Key, step.Value = kind, command.Verb, key, command.Value
	switch {
	case kind.StartsJob():
		step.Why, step.Expires = t.kind.Jobs[t.Call.Target].Name, a.engine.Now+command.TTL
	case kind.Class() == calls.StoreCall:
		step.Local = t.Call.Target != calls.SharedCache
		step.Shared = !step.Local && (t.exchange.Node == nil || t.exchange.Node.IsPrimary())
	}
	t.tell(step)
}

// routine reports whether a call can lead to no copy and is part of no story: a writer's look at its
// instance's memory, or a hit in the nearest tier by a read that is not followed.
func (t *task) routine(answer *calls.Answer) bool {
	if t.isJob || t.Call.Kind != calls.KindCommand || t.Call.Verb != calls.Get || t.callsServer() {
		return false
	}
	return t.op != rows.Read || len(t.Answers()) == 1 && answer.Value.Source() == rows.FromLocal && answer.Found && !t.app.tap.Follows(t.arrived)
}

// observeOnPages tells a step of a write once more for each watched page that it changes.
func (a *App) observeOnPages(write rows.Write, step history.Step, tell func(history.Step)) {
	for _, c := range a.db.Changes(write) {
		if a.tap.Watches(c.Page) {
			own := a.pageWriteOf(write, c.Page)
			step.Key, step.Op, step.Value = own.Key, own.Op, own.Value
			tell(step)
		}
	}
}

// observeTag files a command on a tag under the watched pages that it is for. A reader's many tags make one step.
func (t *task) observeTag(n *cache.Node, command *calls.Command, answer *calls.Answer) {
	a := t.app
	if a.tap.Watch == nil || t.detached && command.Verb.Reads() {
		return
	}
	step := t.step(history.Called)
	step.At, step.Place, step.Answer, step.Shared = a.engine.Now, n.Name, *answer, n.IsPrimary()
	step.Kind, step.Verb, step.Value = t.Call.Kind, command.Verb, rows.Value{}
	tell := func(page rows.Key) {
		step.Key = page.In(rows.TagSpace, 0)
		t.tell(step)
	}
	switch first := t.Call.Kind == calls.KindCommand || t.Call.Items[0].Key == command.Key; {
	case !first:
	case command.Verb.Removes() || command.Verb.Adds():
		a.eachWatchedPage(command.Key, tell)
	case a.tap.Watches(t.message.Key):
		tell(t.message.Key)
	}
}

func (a *App) observeLostTag(tag rows.Key, place, why string) {
	a.eachWatchedPage(tag, func(page rows.Key) {
		a.tap.Observe(history.Step{At: a.engine.Now, What: history.Removed, Key: page.In(rows.TagSpace, 0), Place: place, Region: a.stores.RegionName, Why: why})
	})
}

func (a *App) eachWatchedPage(tag rows.Key, visit func(page rows.Key)) {
	pages := a.pages.Tagged(tag)
	if tag.Data() == tag.Part() && !a.pages.Exists(tag.Row()) { // the one tag of its kind
		pages = slices.Values(a.tap.Watch.Rows())
	}
	for page := range pages {
		if page.Data() == tag.Part() && a.tap.Watches(page) {
			visit(page)
		}
	}
}
