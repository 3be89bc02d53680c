package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var tagVersionsPart = Part{
	Name: "tag-versions", Role: Pattern, ForPages: true,
	Summary:   "For pages: each is stored with the tags of its rows, and is a hit only while they are all unchanged. A write renews its row's tag.",
	Guarantee: "With random tokens that are read before the query, no stale read while every renewal arrives. A write costs one command, however many pages show the row.",
	Failure:   "Every hit reads all of its tags. A counter that is evicted starts again and revives old pages, and tags that are read after the query let a late fill through.",
	New:       func() Options { return &tagVersions{} },
}

type tagVersions struct {
	Common
	tagOptions
	ReadTags string `yaml:"read_tags" default:"before" choices:"before,after" doc:"whether a miss reads the tags before its query, or after it, as a library must that learns them from the result"`
}

func (p *tagVersions) Build(b *Builder) {
	t := pageTags{b: b, counts: p.counts(), ttl: tagTTL(p.TTL), ownTag: p.Lists && b.Pages.ListsChange}
	(&stamps{current: t.current, take: t.take, storing: t.storing, afterLoad: p.ReadTags == "after"}).build(b)
	tagFor := func(key Key) Key { return tagOf(b, key) }
	b.WriteByRow(tagFor)
	p.renewTags(b, tagFor)
}

// pageTags reads and adds the tags of a page.
type pageTags struct {
	b      *Builder
	counts bool
	ttl    time.Duration // of a random tag, from the last fill of a page that has it
	ownTag bool          // each page has one more tag, for changes of its list
}

// send carries out a verb on all tags of a page, and returns their stamp, or 0 if one is missing.
func (t pageTags) send(env Env, page Key, verb Verb, value Value, ttl time.Duration) (uint32, error) {
	count := t.b.Pages.RowCount
	if t.ownTag {
		count++
	}
	tags, err := env.Cache().DoEach(verb, count, func(tags []Item) {
		tags[count-1].Key = page // unless a row takes its place
		for i, row := range t.b.Pages.Rows(page) {
			tags[i].Key = row
		}
		for i := range tags {
			if tags[i].Key = tagOf(t.b, tags[i].Key); verb != Get {
				tags[i].Value, tags[i].TTL = value, ttl
			}
		}
	})
	var digest uint64
	for i := range tags {
		if !tags[i].Found && verb == Get && !t.counts {
			return 0, err
		}
		digest = (digest + uint64(tags[i].Value.Number)) * 0x9e3779b97f4a7c15
	}
	return stampOf(digest), err
}

func (t pageTags) current(env Env, page Key) (uint32, error) {
	return t.send(env, page, Get, Value{}, 0)
}

func (t pageTags) take(env Env, page Key) (uint32, error) {
	if t.counts {
		return t.current(env, page)
	}
	return t.send(env, page, GetOrSet, newToken(env), t.ttl)
}

// storing adds the tags to the page's size, and keeps them for longer if a defence has raised the page's ttl.
func (t pageTags) storing(env Env, c *Command) (err error) {
	c.Value = c.Value.WithSize(c.Value.Size() + memberBytes*int64(t.b.Pages.RowCount))
	if c.TTL > t.ttl && !t.counts {
		_, err = t.send(env, c.Key, GetOrSet, newToken(env), tagTTL(c.TTL))
	}
	return err
}
