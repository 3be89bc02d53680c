package builtin

import (
	. "github.com/cachedrill/cachedrill/strategies"
)

var idListPart = Part{
	Name: "id-list", Role: Pattern, ForPages: true,
	Summary:   "For pages: only the ids are cached. A read then gets the rows at once through their own strategy, with one query for those that miss.",
	Guarantee: "A page is as fresh as its rows. A write to a row deletes no list, unless it changes one.",
	Failure:   "Every read fetches all of its rows, and one row that misses costs it a query. A late fill can leave an old list until it expires.",
	New:       func() Options { return &idList{} },
}

type idList struct{ Common }

func (idList) Build(b *Builder) {
	b.Provides(Invalidates)
	b.ReadMembers()
	b.Steps.Write = writeThenInvalidate(b.Steps)
	b.WrapQuery(LayerStopwatch-1, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			list, err := next(env, key)
			if isRow(list) {
				list = list.WithSize(bytesPerID * int64(b.Pages.Members))
			}
			return list, err
		}
	})
}
