package explain

// This file puts a diagnosis in words.

import (
	"slices"
	"strings"
	"unicode"
)

// sentence fills in a diagnosis's template. Old names the value that should have been gone.
func (n *narrator) sentence(d diagnosis, old string) string {
	writer, filler, place := "a query that no handler waited for", "an earlier reader", "the cache"
	if trails := d.missed.trails; len(trails) > 0 && trails[0].actor.ID != 0 {
		writer = n.name(trails[0].actor)
	}
	words := []string{"{old}", old, "{new}", n.label(d.missed.name), "{writer}", withArticle(writer)}
	if d.fetch != nil {
		words = append(words, "{source}", withArticle(d.fetch.Place), "{reader}", withArticle(n.name(d.fetch.Actor)))
	}
	if d.copy != nil {
		place = d.copy.Place
	}
	if d.copy != nil && d.copy.by != nil {
		filler = n.name(d.copy.by.actor)
	}
	words = append(words, "{place}", withArticle(place), "{filler}", withArticle(filler))
	if d.change != nil {
		words = append(words, "{change}", d.change.Verb.String(), "{changer}", withArticle(n.name(d.change.Actor)), "{changed}", withArticle(d.change.Place))
	}
	return capital(strings.NewReplacer(words...).Replace(d.template()))
}

// withArticle makes "the writer" of "writer", and leaves "writer 2" and "an earlier reader".
func withArticle(name string) string {
	first, _, _ := strings.Cut(name, " ")
	if name == "" || !unicode.IsLetter(rune(name[len(name)-1])) || slices.Contains([]string{"a", "an", "the"}, first) {
		return name
	}
	return "the " + name
}

func (d diagnosis) template() string {
	lost := d.change != nil && d.change == d.missed.fate
	switch {
	case lost && d.cause == OutOfOrder:
		return "{changer} committed an older value over {new}, which {writer} had acknowledged."
	case d.cause == OutOfOrder && d.change == nil:
		return "An older write overwrote {new} in the database, which went back to {old}."
	case d.cause == LostInvalidation && d.change == nil:
		return "{writer} committed {new} and stopped before it changed the cache, so {old} stayed in {place}."
	case d.cause == LostInvalidation && d.change.Answer.Err == 0:
		return "The {change} for {new} went to {changed} and left this copy of {old} in {place} as it was."
	case d.cause == LaggingReplica && d.fetch == nil:
		return "{place} still held {old}, because the change for {new} had not been replicated to it."
	}
	return templates[d.cause]
}

var templates = map[Cause]string{
	LateFill:         "{filler} loaded {old} before {new} was written, but stored it only after the {change} by {changer}, which was meant to keep it out.",
	FillBeforeCommit: "The {change} by {changer} came before the commit of {new}. In between the database still held {old}, and {filler} brought it back into {place}.",
	OutOfOrder:       "{new} comes after {old} in the order of writes, but {filler} stored {old} in {place} after the {change} by {changer}.",
	LostInvalidation: "{writer} wrote {new}, but the {change} failed, so {old} stayed in {place}.",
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
	Unexplained:      "{old} was served after {new} was written, from somewhere that the recorded steps do not show.",
}

// capital starts a sentence, unless it opens with a version such as v1.
func capital(text string) string {
	if len(text) < 2 || text[0] == 'v' && text[1] <= '9' || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
