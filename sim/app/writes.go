package app

// This file tells the oracle how a write begins and ends.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// beginWrite returns an attempt to change a row, under a version that is not committed.
func (a *App) beginWrite(key rows.Key, op rows.Op, stream uint16, arrived time.Duration) rows.Write {
	// Rows have their whole stock at 0s. A take or an increment before then does all its work, but by nothing.
	counted := op
	if op.Relative() && arrived < 0 {
		counted = rows.Update
	}
	name, first := a.oracle.Begin(key, counted, a.firstStream+int(stream), arrived)
	if first {
		a.service.reportCopies(key)
	}
	value := rows.Value{Version: name}
	if counted.Relative() {
		value.Number = 1
	}
	if op == rows.Delete {
		value = value.With(rows.Absent)
	} else {
		value = value.WithSize(int64(a.config.Population.Size(key)))
	}
	write := rows.Write{Key: key, Op: op, Value: value}
	if a.pages != nil {
		write.Draw = uint32(random.Mix(uint64(arrived))) // the same for each attempt, and under every strategy
	}
	return write
}

// reportCopies tells the oracle of the copies of a row that the stores have tracked lazily.
func (s *Service) reportCopies(key rows.Key) {
	for _, a := range s.Regions {
		k := a.Kinds[key.Data()]
		for _, tb := range k.lazy {
			tb.ReportCopy(key)
		}
		for _, h := range k.holders {
			for _, tb := range h.of(key) {
				tb.ReportCopy(key)
			}
		}
		a.cache.ReportCopies(key)
	}
}

// answerWrite tells how a write ended for its client. One that is acknowledged without a commit takes effect now.
func (a *App) answerWrite(tally *measure.Tally, name rows.Version, acknowledged bool) {
	if acknowledged {
		a.oracle.Accept(name, a.db.Rows.NextVersion())
	}
	a.oracle.Answer(tally, name, a.engine.Now, acknowledged)
}

// WriteAside changes a row in the database behind the service's back.
func (a *App) WriteAside(key rows.Key, op rows.Op) {
	write := a.beginWrite(key, op, a.Kinds[key.Data()].stream, a.engine.Now)
	a.db.Backend.WriteAside(write, func() {
		a.observeRogue(write)
		a.answerWrite(&measure.Tally{}, write.Value.Version, true)
		a.oracle.Release(write.Value.Version)
	})
}
