package strategies

// This file is what a strategy needs for a derived kind of data, whose keys are pages that are built from rows.
//
// A write to a row runs the Write of the row's strategy. Beside it, the Write of the derived kind's strategy
// runs once for each page that changes, with the page as its key. In that handler the commit waits for the
// row's own, and returns when that does. So a pattern treats each page as it would treat a row.

import "github.com/cachedrill/cachedrill/rows"

// Pages tells a strategy about its derived kind of data. Only handlers may call the functions.
type Pages struct {
	Members     int  // how many rows or fragments a page shows directly
	RowCount    int  // how many rows it shows in all
	ListsChange bool // some writes change which rows a page should show

	// Rows returns the rows that a page shows, those of its fragments included.
	Rows func(page Key) []Key
	// Showing returns how many pages show a row, and the page at each position among them.
	Showing func(row Key) (count int, at func(position int) Key)
	// Position returns where Showing has a page that shows the row.
	Position func(page, row Key) int
}

// RefusePages refuses a derived kind of data.
func (b *Builder) RefusePages(why string) {
	if b.Pages != nil {
		b.Refuse("it does not work on a derived kind of data: %s. Give that kind another pattern under per_data", why)
	}
}

// buildPattern builds a pattern, unless it is for pages and the kind of data has none.
func (b *Builder) buildPattern(pattern use) {
	if part, _ := Lookup(pattern.Name); part.ForPages && b.Pages == nil {
		b.Refuse("it is for a derived kind of data, one with built_from. Write, for example, {pattern: cache-aside, per_data: {pages: {pattern: %s}}}", b.part)
		b.OnlyCommit()
		return
	}
	pattern.Options.Build(b)
}

// WriteByRow makes Write run once with the written row as its key, instead of once for each page that shows the row.
// With the option `lists`, it also runs for each page whose list changes. tagFor returns the key to invalidate for
// such a row or page.
func (b *Builder) WriteByRow(tagFor func(Key) Key) { b.plan.WritesByRow, b.Steps.tagFor = true, tagFor }

// WriteOnlyByRow is WriteByRow for a pattern whose one invalidation covers the lists too.
func (b *Builder) WriteOnlyByRow(tag Key) {
	b.WriteByRow(func(Key) Key { return tag })
	b.plan.CoversLists = true
}

// ReadMembers makes a page's entry only a list of ids. After each read the runtime reads the page's
// members through their own strategies, all at once and with one query for the rows that miss.
// Write then runs only for a page whose list changes.
func (b *Builder) ReadMembers() { b.plan.ReadsMembers, b.plan.PlainLookup = true, false }

// CheckEntries sets the Command of a pattern that leaves outdated entries in the cache, and recognises them by their
// tags. Its Get must change nothing, because the runtime also calls it, at no cost, to find out which entry is still
// valid.
func (b *Builder) CheckEntries(command CommandStep) { b.Steps.Command, b.Steps.Find = command, command }

// rebuildPage queries a page again before a change stores it. A write knows the new value of its row, but not that
// of the pages which show it.
func rebuildPage(next FillStep) FillStep {
	return func(env Env, change Fill) (done bool, err error) {
		if change.Verb.Removes() || change.Key.Space() == rows.TagSpace {
			return next(env, change)
		}
		if change.Value, err = env.DB().ReadPrimary(change.Key); Is(err, ErrDB) {
			return false, ErrCache // the cache is left as it was, which is a failed invalidation like any other
		} else if err != nil {
			return false, err
		}
		return next(env, change)
	}
}
