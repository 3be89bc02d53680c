package trace

import (
	"fmt"
	"slices"
)

// table reads rows by their columns.
type table struct {
	*records
	columns
	flag  string // the one of flagNames that the operation's column has, if any
	clock *clock
	date  []byte // a day and a time of day, joined
}

func newTable(r *Reader, lines *lines, l layout) (*table, error) {
	c, err := l.findColumns(r.options)
	if err != nil {
		return nil, err
	}
	flag := ""
	if l.header && c.opAt >= 0 && named(l.first[c.opAt:c.opAt+1], flagNames) >= 0 {
		flag = columnName(l.first[c.opAt])
	}
	if c.opAt >= 0 && flag == "" && r.options.Op == "" && len(l.rows) > 0 && !slices.ContainsFunc(l.values(c.opAt), isOperation) && !holdsOperations(l.values(c.opAt)) {
		r.notes = append(r.notes, fmt.Sprintf("The column %q holds no operation such as get or set, so every row is a read.", l.first[c.opAt]))
		c.opAt = -1
	}
	r.Timed, r.columns, r.GuessedColumns = c.timeAt >= 0, l.describe(c), c.guessed
	if c.guessed {
		r.repeats.refusal = fmt.Errorf("no value of column %d occurs twice, so it is not taken for the key; choose the key with --key (%s)", c.keyAt+1, l.choices())
	}
	timeColumn := ""
	if r.Timed && l.header {
		timeColumn = l.first[c.timeAt]
	}
	return &table{records: newRecords(lines, l), columns: c, flag: flag, clock: newClock(timeColumn, l.separator)}, nil
}

func newCSV(r *Reader, lines *lines, l layout) (decoder, error) {
	t, err := newTable(r, lines, l)
	if err != nil {
		return nil, err
	}
	if r.Sized = t.sizeAt >= 0; r.Sized && t.opAt >= 0 { // a read's size may stand only in another row
		return newInference(r, t.event), nil
	}
	return t, nil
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
		stamp := fields[t.timeAt]
		if t.dateAt >= 0 {
			t.date = append(append(append(t.date[:0], fields[t.dateAt]...), ' '), stamp...)
			stamp = t.date
		}
		if r.Time, err = t.time(t.clock, stamp); err != nil {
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
		if t.flag != "" {
			r.Op, err = t.flaggedOp(fields[t.opAt], t.flag == "iswrite")
		} else {
			r.Op, err = t.op(fields[t.opAt])
		}
		if err != nil {
			return fmt.Errorf("%w. If column %d holds no operations, choose another with --op, or give --op none", err, t.opAt+1)
		}
	}
	if t.ttlAt >= 0 && string(fields[t.ttlAt]) != "-1" { // Redis's word for none
		seconds, err := t.whole("ttl", fields[t.ttlAt])
		r.TTL = float32(seconds)
		return err
	}
	return nil
}
