package trace

// This file reads a key a line. Any text can be read that way, so it also tells such a list from other text.

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
)

// keyList reads a key a line, after so many lines of titles.
type keyList struct {
	*lines
	titles int
}

func (k keyList) decode(out []Request) ([]Request, error) {
	for len(out) < batchSize {
		line, err := k.next()
		if err != nil {
			return out, err
		}
		if line = bytes.TrimSpace(line); len(line) > 1 && line[0] == '"' && line[len(line)-1] == '"' {
			line = line[1 : len(line)-1]
		}
		if len(line) > 0 && k.number > k.titles {
			out = append(out, Request{Key: k.key(line)})
		}
	}
	return out, nil
}

// otherTexts are files that people may take for a trace, by a line near their start.
var otherTexts = []struct {
	line *regexp.Regexp
	what string
}{
	{regexp.MustCompile(`^(# (Server|Clients|Memory|Persistence|Stats|Replication|CPU|Keyspace|Commandstats)$|(redis_version|used_memory|keyspace_hits):)`),
		"the output of Redis's INFO, which has totals and no requests; record some with redis-cli monitor"},
	{regexp.MustCompile(`^STAT \S+ \S+$`), "the output of Memcached's stats, which has totals and no requests"},
	{regexp.MustCompile(`^\s*(\[?\s*\{\s*("[^"]*"\s*:|$)|"[^"]*"\s*:\s)`), "JSON; turn it into a table first, for example with jq's @csv"},
	{regexp.MustCompile(`(?i)^\s*<(\?xml|!doctype|html)`), "HTML or XML"},
	{regexp.MustCompile(`^(workload|strategies):(\s|$)`), "a scenario; give it to cachedrill run"},
}

const txtHint = "If each line is a key, give --format txt"

func refuseOtherText(head []string) error {
	for _, other := range otherTexts {
		if at := slices.IndexFunc(head, other.line.MatchString); at >= 0 {
			return fmt.Errorf("line %d: this is not a trace, but %s. %s", at+1, other.what, txtHint)
		}
	}
	return nil
}

// guessKeyList takes text that has no other format for a key a line, if its start looks like that.
func guessKeyList(r *Reader, l *lines) (decoder, error) {
	titles := countTitles(l.sample)
	var keys []string
	for _, line := range l.sample[titles:] {
		if line = strings.TrimSpace(line); line != "" {
			keys = append(keys, line)
		}
	}
	if 3*count(keys, hasSpace) > len(keys) {
		if !areKeysWithSpaces(keys) {
			at := slices.IndexFunc(l.sample, func(line string) bool { return hasSpace(strings.TrimSpace(line)) })
			return nil, fmt.Errorf("line %d: this is not a trace in a known format (%s). If it is a table, choose its columns with --key, --time, --size and --op. %s",
				at+1, strings.Join(Formats(), ", "), txtHint)
		}
		r.notes = append(r.notes, "Each line was taken whole as a key, with its spaces. If the file is a table, choose the key's column with --key.")
	}
	if titles > 0 {
		r.notes = append(r.notes, fmt.Sprintf("The keys start at line %d; what stands above was taken for a title. Give --format txt to read it as keys too.", titles+1))
	}
	if !mostly(keys, isNumber) {
		r.repeats.refusal = errors.New("no line occurs twice, so this is not a trace in a known format. " + txtHint)
	}
	return keyList{l, titles}, nil
}

// countTitles counts the first lines if they have spaces, or are a header such as "key", and no later line is like them.
func countTitles(lines []string) int {
	const mostTitles = 10
	isTitle := func(line string) bool {
		return hasSpace(strings.TrimSpace(line)) || named([]string{line}, keyNames) >= 0
	}
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" && !isTitle(line) })
	if first <= 0 || first > mostTitles || len(lines) < enoughRows || !slices.ContainsFunc(lines[:first], isTitle) || slices.ContainsFunc(lines[first:], isTitle) {
		return 0
	}
	return first
}

// areKeysWithSpaces tells search terms or queries, which repeat, from prose, source code and logs.
func areKeysWithSpaces(lines []string) bool {
	spaced := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !hasSpace(line) })
	isCode := func(line string) bool { return strings.ContainsAny(line[len(line)-1:], "{}:") }
	startsWithNumber := func(line string) bool { return isNumber(strings.TrimPrefix(line, "[")[:1]) }
	return 10*distinct(spaced) <= 9*len(spaced) && 10*count(lines, isCode) < len(lines) &&
		!mostly(spaced, looksLikeClock.MatchString) && !mostly(spaced, startsWithNumber)
}

// repeats finds out whether any key is requested twice. Nearly every trace shows that at once.
type repeats struct {
	found   bool
	seen    flat.Index
	refusal error // for a trace without a repeat, if its key was only guessed
}

// So many keys are all remembered. After them it is one in a thousand, up to the second limit.
const firstKeys, mostKeys = 1 << 17, 1 << 20

func (r *repeats) look(requests []Request) {
	for i := 0; i < len(requests) && !r.found; i++ {
		key := requests[i].Key
		if r.found = r.seen.Get(key) != 0; r.found {
			r.seen = flat.Index{}
		} else if r.seen.Len() < firstKeys || r.seen.Len() < mostKeys && random.Mix(key)%1000 == 0 {
			r.seen.Put(key, 1)
		}
	}
}

// fewKeys is how many keys an example typed by hand may have without a repeat.
const fewKeys = 20

// none reports whether many keys were read, and none twice.
func (r *repeats) none() bool { return !r.found && r.seen.Len() >= fewKeys }
