package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"time"
)

const twitterFields = 7

// twitter reads twitter/cache-trace: time, key, key size, value size, client, operation, TTL.
type twitter struct{ *records }

func (t twitter) next() (e event, err error) {
	fields, err := t.row()
	if err != nil {
		return e, err
	}
	for len(fields[len(fields)-1]) == 0 { // the row is not empty, so this ends
		fields = fields[:len(fields)-1]
	}
	if len(fields) < twitterFields || len(fields[1]) == 0 {
		return e, t.fail("expected time, key, key size, value size, client, operation and TTL; the file is cut off or in another format")
	}
	name, rest := fields[1], fields[len(fields)-5:]
	if len(fields) > twitterFields { // some keys have commas, and none is quoted
		name = bytes.Join(fields[1:len(fields)-5], []byte{t.separator})
	}
	seconds, timeErr := t.whole("time", fields[0])
	_, keyErr := t.whole("key size", rest[0])
	size, sizeErr := t.whole("value size", rest[1])
	op, opErr := t.op(rest[3])
	ttl, ttlErr := t.whole("TTL", rest[4])
	e.Request = Request{Time: time.Duration(seconds) * time.Second, Key: t.key(name), Size: size, TTL: float32(ttl), Op: op}
	e.classifyBySize()
	return e, cmp.Or(timeErr, keyErr, sizeErr, opErr, ttlErr)
}

// classifyBySize is for traces that record a miss as a read of no bytes.
func (e *event) classifyBySize() {
	if e.Op == Read && e.Size == 0 {
		e.evidence, e.Missed = missed, true
	} else if e.Op == Write {
		e.evidence = mayFill
	}
}

// meta reads CacheLib's key-value traces, in which a row stands for op_count requests.
type meta struct {
	*table
	countAt int
	event   event
	repeats uint32 // of event, still to come
}

func newMeta(r *Reader, lines *lines, l layout) (decoder, error) {
	for _, name := range []string{"key", "op", "size", "op_count"} {
		if !l.header || named(l.first, []string{columnName(name)}) < 0 {
			return nil, fmt.Errorf("line %d: a meta trace's header has a column %s, and this has none", l.start+1, name)
		}
	}
	t, err := newTable(r, lines, l)
	if err != nil {
		return nil, err
	}
	return newInference(r, (&meta{table: t, countAt: named(l.first, []string{"opcount"})}).next), nil
}

func (m *meta) next() (_ event, err error) {
	if m.repeats == 0 {
		if m.event, err = m.table.event(); err != nil {
			return event{}, err
		}
		if m.repeats, err = m.whole("op_count", m.fields[m.countAt]); err != nil || m.repeats == 0 {
			return event{}, cmp.Or(err, m.fail("op_count must be at least 1"))
		}
		m.event.classifyBySize()
	}
	m.repeats--
	return m.event, nil
}
