package assembly

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// Peeker tries a pattern's Steps.Find on the stores as they are, without changing them or taking time.
type Peeker struct {
	Entry   func(rows.Key) (rows.Value, bool) // of the shared cache
	Version func(page rows.Key) rows.Version  // in the database

	log  replaylog.Log
	page rows.Key
}

// Accepted returns the key of the entry that a read of the page would be answered with, if any.
func (p *Peeker) Accepted(plan *Plan, page rows.Key) (rows.Key, bool) {
	p.log.Host = p
	p.log.Clear()
	p.log.Rewind()
	reply, err := plan.Steps.Find(NewEnv(&p.log), strategies.Command{Verb: calls.Get, Key: page})
	return p.page, err == nil && reply.Found
}

// Perform implements replaylog.Host.
func (p *Peeker) Perform() bool {
	get := func(command *calls.Command, answer *calls.Answer) {
		if answer.Value, answer.Found = p.Entry(command.Key); command.Key.HoldsRow() {
			p.page = command.Key
		}
	}
	switch call := &p.log.Call; {
	case call.Kind == calls.KindReadVersion:
		p.log.Record().Value.Version = p.Version(call.Key)
	case !call.Kind.IsCommand() || !call.Verb.OnlyReads() || call.Target != calls.SharedCache:
		panic(replaylog.Misuse("the Get that it gave to CheckEntries does more than read the shared cache"))
	case call.Kind == calls.KindCommand:
		get(&call.Command, p.log.Record())
	default:
		p.log.RecordItems(call.EachItem(get))
	}
	return true
}
