package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// bytesPerID is the size of an id in a list or a set.
const bytesPerID = 8

// isRow reports whether a value is a row's content, and not its absence or a cached error.
func isRow(value Value) bool { return !value.Has(rows.Absent | rows.Failed) }

// isAnswer reports whether a store gave the value, so that it may be kept as the row's.
func isAnswer(value Value) bool {
	return value.Source() != rows.FromNowhere && !value.Source().Guessed()
}

// messageOf packs the load for a job, and loadOf unpacks it.
func messageOf(l Load) Message {
	m := Message{Write: Write{Key: l.Key}, Count: int64(l.Expiry)}
	if l.Refresh {
		m.Op = rows.Update
	}
	return m
}

func loadOf(m Message) Load {
	return Load{Key: m.Key, Refresh: m.Op == rows.Update, Expiry: time.Duration(m.Count)}
}

// keyMessage returns the message that only names a key.
func keyMessage(key Key) Message { return Message{Write: Write{Key: key}} }

// valueOr returns an option that was given, or else its standard value.
func valueOr[T any](given *T, standard T) T {
	if given != nil {
		return *given
	}
	return standard
}

// isFinite reports whether a ttl is set and finite.
func isFinite(ttl time.Duration) bool { return ttl != 0 && ttl < units.Never }
