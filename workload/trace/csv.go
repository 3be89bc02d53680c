package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The names by which a column is found, the surest first.
var (
	keyNames  = []string{"key", "cachekey", "objid", "objectid", "object", "obj", "lbn", "lba", "url", "path", "id"}
	timeNames = []string{"time", "timestamp", "optime", "ts", "datetime", "clocktime", "times", "seconds", "timems", "timestampms", "tsms", "timeus", "timestampus", "timens", "timestampns", "date"}
	sizeNames = []string{"size", "valuesize", "objsize", "objectsize", "bytes", "sizebytes"}
	opNames   = []string{"op", "operation", "command", "cmd", "method"}
)

// table reads rows by their columns, which are -1 where there is none.
type table struct {
	*records
	keyAt, timeAt, sizeAt, opAt, ttlAt int
	clock                              *clock
}

func newTable(r *Reader, lines *lines, l layout) (*table, error) {
	t, o := &table{records: newRecords(lines, l)}, r.options
	var errs [4]error
	t.keyAt, errs[0] = l.column("key", o.Key, keyNames)
	t.timeAt, errs[1] = l.column("time", o.Time, timeNames)
	t.sizeAt, errs[2] = l.column("size", o.Size, sizeNames)
	t.opAt, errs[3] = l.column("op", o.Op, opNames)
	t.ttlAt, _ = l.column("ttl", "", []string{"ttl"}) // only a chosen column can be missing
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if t.keyAt < 0 {
		otherwise := "txt if each line is a key"
		if !l.header && l.width >= twitterFields { // one whose first row is damaged
			otherwise = "twitter if it is such a trace"
		}
		return nil, fmt.Errorf("line %d: no column is named key; choose one with --key (%s), or give --format %s", l.start+1, l.choices(), otherwise)
	}
	r.Timed = t.timeAt >= 0
	timeColumn := ""
	if r.Timed && l.header {
		timeColumn = l.first[t.timeAt]
	}
	t.clock = newClock(timeColumn, l.separator)
	return t, nil
}

func (l layout) column(what, chosen string, usual []string) (int, error) {
	at := -1
	switch number, err := strconv.Atoi(chosen); {
	case chosen == "" && l.header:
		return named(l.first, usual), nil
	case chosen == "" || chosen == "none":
		return -1, nil
	case err == nil && number >= 1 && number <= l.width:
		at = number - 1
	case l.header:
		at = named(l.first, []string{columnName(chosen)})
	}
	if at < 0 {
		return -1, fmt.Errorf("line %d: there is no column %q for the %s; expected %s", l.start+1, chosen, what, l.choices())
	}
	return at, nil
}

func (l layout) choices() string {
	numbers := fmt.Sprintf("a number from 1 to %d", max(l.width, 1))
	if !l.header {
		return numbers
	}
	return fmt.Sprintf("%.200q or %s", strings.Join(l.first, ", "), numbers)
}

func newCSV(r *Reader, lines *lines, l layout) (decoder, error) {
	t, err := newTable(r, lines, l)
	if err != nil {
		return nil, err
	}
	if t.opAt >= 0 && r.options.Op == "" && !t.knowsOperations() {
		r.notes = append(r.notes, fmt.Sprintf("The column %q holds no operation such as get or set, so every row is a read.", l.first[t.opAt]))
		t.opAt = -1
	}
	if r.Sized = t.sizeAt >= 0; r.Sized && t.opAt >= 0 { // a read's size may stand only in another row
		return newHindsight(r, t.event), nil
	}
	return t, nil
}

func (t *table) knowsOperations() bool {
	return slices.ContainsFunc(t.head[t.start:], func(line string) bool {
		fields := splitLine(line, t.separator)
		if len(fields) <= t.opAt {
			return false
		}
		_, known := operations[strings.ToLower(fields[t.opAt])]
		return known
	})
}

func (t *table) decode(out []Request) ([]Request, error) {
	out = out[:0]
	for len(out) < batchSize {
		out = append(out, Request{})
		r := &out[len(out)-1]
		if err := t.read(r); err != nil {
			return out[:len(out)-1], err
		}
		if t.sizeAt >= 0 {
			r.Size = max(r.Size, 1)
		}
	}
	return out, nil
}

func (t *table) event() (e event, err error) {
	err = t.read(&e.Request)
	return e, err
}

func (t *table) read(r *Request) error {
	fields, err := t.fullRow()
	if err != nil {
		return err
	}
	name := fields[t.keyAt]
	if len(name) == 0 {
		return t.fail("the key is empty")
	}
	if len(name) > 6 && name[len(name)-3] == '+' && rounded.Match(name) {
		return t.fail("a spreadsheet has rounded the key to %s; save the column as text", name)
	}
	r.Key = t.key(name)
	if t.timeAt >= 0 {
		if r.Time, err = t.time(t.clock, fields[t.timeAt]); err != nil {
			return err
		}
	}
	if t.sizeAt >= 0 {
		if len(fields[t.sizeAt]) == 0 && t.opAt < 0 {
			return t.fail("the size is empty; to do without sizes, give --size none")
		}
		if r.Size, err = t.whole("size", fields[t.sizeAt]); err != nil {
			return err
		}
	}
	if t.opAt >= 0 {
		if r.Op, err = t.op(fields[t.opAt]); err != nil {
			return err
		}
	}
	if t.ttlAt >= 0 && string(fields[t.ttlAt]) != "-1" { // Redis's word for none
		seconds, err := t.whole("ttl", fields[t.ttlAt])
		r.TTL = float32(seconds)
		return err
	}
	return nil
}
