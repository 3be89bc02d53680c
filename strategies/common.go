package strategies

// This file has the options that every pattern takes.

import "time"

// PatternOptions is the Options of a pattern or preset. Any Options that embeds Common is one.
type PatternOptions interface {
	Options
	CommonOptions() Common
}

// Common holds the options that every pattern takes. A pattern's options struct embeds it.
type Common struct {
	TTL               time.Duration `yaml:"ttl" default:"5m" above:"0s" never:"ok" doc:"how long an entry lives"`
	Idle              time.Duration `yaml:"idle" default:"never" above:"0s" never:"ok" doc:"an entry also expires when unread this long"`
	OnCacheError      string        `yaml:"on_cache_error" default:"query" choices:"query,fail" doc:"what a read does when the cache fails"`
	OnInvalidateError string        `yaml:"on_invalidate_error" default:"ignore" choices:"ignore,fail" doc:"what a write does when the cache fails; before the commit, fail rolls it back"`
	Remote            string        `yaml:"remote" default:"direct" choices:"direct,replicated,none" doc:"how other regions hear of a write: by a delete that is sent at once, by one that each region makes when its replica has the write, or not at all"`
	Lists             bool          `yaml:"lists" default:"true" doc:"for a derived kind: a write that changes which rows a page should show also invalidates that page"`
}

// CommonOptions returns the Common that a pattern's options embed.
func (c Common) CommonOptions() Common { return c }

func (c *Common) failReads() bool { return c.OnCacheError == "fail" }
