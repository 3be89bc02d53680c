package explain

// This file puts a diagnosis in words.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
)

// summary fills in a finding's template.
func (n *narrator) summary(f *finding) string {
	d, w := f.diagnosis, cmp.Or(f.later, f.missed)
	writer, filler, place := "another program", "an earlier reader", "the cache"
	if len(w.logs) > 0 && w.logs[0].actor.ID != 0 {
		writer = n.name(w.logs[0].actor)
	}
	words := []string{"{old}", n.label(f.old), "{new}", n.label(w.name), "{writer}", withArticle(writer)}
	if d.fetch != nil {
		words = append(words, "{source}", withArticle(d.fetch.Place), "{reader}", withArticle(n.name(d.fetch.Actor)))
	}
	if d.copy != nil {
		place, words = d.copy.Place, append(words, "{region}", d.copy.Region)
	}
	if d.copy != nil && d.copy.by != nil {
		filler = n.name(d.copy.by.actor)
	}
	words = append(words, "{place}", withArticle(place), "{filler}", withArticle(filler))
	if e := d.change; e != nil {
		words = append(words, "{change}", changeName(e), "{changer}", withArticle(n.name(e.Actor)), "{changed}", withArticle(e.Place),
			"{job}", strconv.Quote(e.Actor.Role), "{asked}", strconv.Quote(e.Why), "{failures}", failures(d, w))
	}
	if d.lock != nil {
		holder := filler
		if t := w.writer(); slices.Contains(t.events, d.lock) {
			holder = writer
		}
		words = append(words, "{holder}", withArticle(holder), "{lost}", d.lock.Why)
	}
	if d.cause == LostVersion {
		words = append(words, "{lost}", d.copy.displaced.Why)
	}
	if f.ending != nil {
		words = append(words, "{ending}", "the "+f.ending.Verb.String()+" by "+withArticle(n.name(f.ending.Actor)))
	}
	text := capital(strings.NewReplacer(words...).Replace(f.template()))
	if lost := d.lostOnLink(); lost != nil && n.timed { // in a history from `verify`, a lost message and a lag have no common cause
		text += fmt.Sprintf(" When %s was written, %s could not reach %s because of a partition or a crash.", n.label(w.name), lost.Actor.Region, lost.Region)
	}
	if job := w.overdue(); job != "" && d.copy != nil && len(w.logs) < remembered {
		text += fmt.Sprintf(" The write's %q job had not run.", job)
	}
	return text
}

// changeName returns what a command is called in a sentence.
func changeName(e *event) string {
	if renewsTag(e) {
		return "invalidation"
	}
	if e.Verb == calls.HoldOff {
		return "delete"
	}
	return e.Verb.String()
}

// failures names those of a write's commands that failed to remove a copy.
func failures(d diagnosis, w *write) string {
	var names []string
	for _, e := range append(w.changes(), d.change) {
		name := "its " + changeName(e)
		if e.Actor.Role != history.Writer {
			name = fmt.Sprintf("the %s by the %q job", changeName(e), e.Actor.Role)
		}
		if e.Answer.Err != 0 && e.seq >= d.change.seq && (d.seen == nil || e.seq < d.seen.seq) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}

// withArticle makes "the writer" of "writer", and leaves "writer 2" and "an earlier reader".
func withArticle(name string) string {
	first, _, _ := strings.Cut(name, " ")
	if name == "" || !unicode.IsLetter(rune(name[len(name)-1])) || slices.Contains([]string{"a", "an", "another", "the"}, first) {
		return name
	}
	return "the " + name
}

func (f *finding) template() string {
	change := f.change
	switch f.cause {
	case OutOfOrder:
		if change == nil {
			return "An older write overwrote {new} in the database, which went back to {old}."
		}
		if change == f.missed.lostBy {
			return "{changer} committed an older value over {new}, which {writer} had acknowledged."
		}
	case LateFill:
		if f.fetch.copy != nil {
			return "{filler} read {old} from {source} before the {change} by {changer}, and put it back afterwards."
		}
		if f.fetch.Kind.ReadsRows() && f.missed.committed != nil && f.fetch.seq > f.missed.committed.seq {
			return "{filler} loaded {old} before {source} had {new}, but stored it only after the {change} by {changer}, which was meant to keep it out."
		}
	case LostInvalidation:
		return f.lostInvalidation()
	case SlowInvalidation:
		if change != nil && isLateCommand(change) {
			return "{writer} wrote {new}, but the {change} timed out on its way, and {place} held {old} until it arrived."
		}
		if change != nil {
			return "{writer} wrote {new}, but its {job} job had not run in time, because a fault held it up. So {old} stayed in {place}."
		}
		if !f.missed.acknowledged() {
			return "The client had its error before any change for {new} had reached {place}, which still held {old} after the commit."
		}
	case LostLock:
		if f.lock.What == history.Called && !f.lock.Answer.Done {
			return "{holder} could not take the lock and went on without it, so {filler} stored {old} in {place} after the {change} for {new}."
		}
		if f.lock.What == history.Called {
			return "The lock moved to another node, where {holder} got it a second time. So {filler} stored {old} in {place} after the {change} for {new}."
		}
	case LocalCopy:
		if change != nil {
			return "{writer} wrote {new}, but {filler} stored {old} in {place} after the {change} there by {changer}, which was meant to keep it out."
		}
	case LaggingReplica:
		if f.fetch == nil {
			return "{place} still held {old}, because the change for {new} had not been replicated to it."
		}
	case Expiry:
		if f.ending != nil {
			return "{writer} wrote {new} and left {place} as it was, so {old} stayed there until {ending}."
		}
		if byCommand(f.wrong) {
			return "{writer} wrote {new} and left {place} as it was, so {old} stayed there until something else removed it."
		}
	}
	return templates[f.cause]
}

func (d diagnosis) lostInvalidation() string {
	switch change := d.change; {
	case change == nil && d.missed.acknowledged():
		return "{writer} wrote {new} and sent the cache no command, unlike other writers, so {old} stayed in {place}."
	case change == nil:
		return "{writer} wrote {new} and stopped before it changed the cache, so {old} stayed in {place}."
	case change.What == history.Dropped:
		return "{writer} wrote {new}, but its {job} job was lost with its instance, so {old} stayed in {place}."
	case schedulesJob(change):
		return "{writer} wrote {new}, but the queue refused its {asked} job, so {old} stayed in {place}."
	case change.Answer.Err == 0:
		return "The {change} for {new} went to {changed} and left this copy of {old} in {place} as it was."
	}
	return "{writer} wrote {new}, but {failures} failed, so {old} stayed in {place}."
}

var templates = map[Cause]string{
	LateFill:         "{filler} loaded {old} before {new} was written, but stored it only after the {change} by {changer}, which was meant to keep it out.",
	FillBeforeCommit: "The {change} by {changer} came before the commit of {new}. In between the database still held {old}, and {filler} brought it back into {place}.",
	OutOfOrder:       "{new} comes after {old} in the order of writes, but {filler} stored {old} in {place} after the {change} by {changer}.",
	FillAfterSet:     "The {change} by {changer} came before the commit of {new}. Until then the database still held {old}, and {filler} loaded it and stored it in {place}.",
	EvictedLock:      "The lock that {holder} held was evicted, so {writer} and {filler} worked at once, and {old} reached {place} after the {change} for {new}.",
	ExpiredLock:      "The lock that {holder} held ran out, so {writer} and {filler} worked at once, and {old} reached {place} after the {change} for {new}.",
	LostLock:         "The lock that {holder} held was lost ({lost}), so {writer} and {filler} worked at once, and {old} reached {place} after the {change} for {new}.",
	LostVersion:      "{changer} stored {new}, but {place} lost the entry ({lost}), so nothing was left to refuse {old} when {filler} stored it.",
	LostBroadcast:    "{writer} wrote {new}, but the broadcast was lost, so {old} stayed in {place}.",
	NewKeys:          "{writer} wrote {new}, but old and new code use different keys. The {change} by {changer} went to its own, so {old} stayed in {place} under the other.",
	SlowInvalidation: "{writer} wrote {new} and answered its client before any change had reached {place}, which still held {old}.",
	LaggingReplica:   "{new} was committed, but {source} had not applied it yet and answered {reader} with {old}.",
	LaggingLog:       "{writer} committed {new}, and {place} kept {old} while the change log had yet to deliver it.",
	LocalCopy:        "{writer} wrote {new}, but {place} kept a copy of {old}, which no invalidation had reached since it was stored.",
	Resurrected:      "{place} missed the change for {new}, or went back to before it, and then served {old} again.",
	SharedLoad:       "{reader} began after {new} was written, but shared the answer of a load that had fetched {old} before that.",
	Expiry:           "{writer} wrote {new} and nothing told the cache, so {old} stays in {place} until it expires or is reloaded.",
	Unflushed:        "{new} was accepted but had not reached the database, so {reader} loaded {old} from there.",
	Tagged:           "The write of {new} only tagged {old} in {place} as outdated, and it stays there until a reload replaces it.",
	Fallback:         "The read failed, so it was answered with {old} from {place}, although {new} had been written since.",
	LostBuffer:       "{writer} acknowledged {new} from a buffer, and {changed} was lost before a flush took it to the database.",
	NeverCommitted:   "{writer} started to write {new}, and nothing ever took it to the database.",
	EvictedTag:       "{writer} wrote {new}, but {place} has lost the tag or set that ties {old} to the row, so the write's {change} did not keep {old} from being served.",
	SetTaken:         "{writer} wrote {new} and found the page in no set, because {changer} had taken it out and had not deleted {old} from {place}.",
	JoinedList:       "{writer} changed which rows the page should show. It invalidated only what shows its row already, so {old} stayed in {place}.",
	NotTold:          "{writer} wrote {new}, and no delete was sent to {region}, so {old} stays in {place} until it expires or is reloaded.",
	CutOff:           "{writer} wrote {new}, but the delete that it sent to {region} was lost, so {old} stayed in {place}.",
	Crossing:         "{writer} wrote {new} and answered its client while its delete was on the way to {region}, where {place} still held {old}.",
	LockElsewhere:    "A lock guards only its own region's cache. So {writer} and {filler} worked at once, and {old} reached {place} after the {change} for {new}.",
	Unexplained:      "{old} was served after {new} was written, from somewhere that the recorded steps do not show.",
}

// capital starts a sentence, unless it opens with a version such as v1.
func capital(text string) string {
	if len(text) < 2 || text[0] == 'v' && text[1] <= '9' || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
