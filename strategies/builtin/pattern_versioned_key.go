package builtin

import (
	. "github.com/cachedrill/cachedrill/strategies"
)

var versionedKeyPart = Part{
	Name: "versioned-key", Role: Pattern, ForPages: true,
	Summary:   "For pages: every read first asks the database for the newest version among the page's rows, which is part of the key. A write leaves the cache alone.",
	Guarantee: "No stale read, whatever the cache loses and whoever writes, unless a replica lags.",
	Failure:   "Every read is a query, if a cheap one, so no page is served while the database is down. Old entries take memory until they expire or are evicted.",
	New:       func() Options { return &versionedKey{} },
}

type versionedKey struct{ Common }

func (versionedKey) Build(b *Builder) {
	newest := func(env Env, page Key) (uint32, error) {
		version, err := env.DB().ReadVersion(page)
		return stampOf(uint64(version)), err
	}
	(&stamps{current: newest, take: newest, inKey: true}).build(b)
	b.OnlyCommit()
}
