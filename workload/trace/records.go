package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
)

// records reads the rows of a table. Only a row with a quoted field goes through encoding/csv, which
// is several times slower than a replay.
type records struct {
	*lines
	layout
	fields [][]byte
	quoted *csv.Reader
	unfed  []byte // of the line that quoted is reading
}

func newRecords(lines *lines, l layout) *records {
	r := &records{lines: lines, layout: l}
	r.quoted = csv.NewReader(r)
	r.quoted.Comma, r.quoted.FieldsPerRecord, r.quoted.TrimLeadingSpace = rune(l.separator), -1, l.separator != '\t' // which also joins several spaces
	if r.header {
		r.start++
	}
	return r
}

// row returns the next row that is not empty, valid until the next call.
func (r *records) row() ([][]byte, error) {
	for {
		line, err := r.next()
		if err != nil {
			return nil, err
		}
		if r.number <= r.start {
			continue
		}
		r.split(line)
		filled := 0
		for i, field := range r.fields {
			if len(field) > 0 && (field[0] <= '"' || field[len(field)-1] <= ' ') {
				if field = bytes.TrimSpace(field); len(field) > 0 && field[0] == '"' {
					filled, err = r.unquote(line)
					break
				}
				r.fields[i] = field
			}
			filled += len(field)
		}
		if filled > 0 || err != nil {
			return r.fields, err
		}
	}
}

func (r *records) split(line []byte) {
	fields, from, separator := r.fields[:0], 0, r.separator
	if separator == blanks {
		r.fields = slices.AppendSeq(fields, bytes.FieldsSeq(line))
		return
	}
	for i, c := range line {
		if c == separator {
			fields, from = append(fields, line[from:i]), i+1
		}
	}
	r.fields = append(fields, line[from:])
}

func (r *records) unquote(line []byte) (filled int, err error) {
	began := r.number
	r.unfed = append(append(r.unfed[:0], bytes.TrimRight(line, " ")...), '\n')
	fields, err := r.quoted.Read()
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		r.number = began
		return 0, r.fail("%w; the file is cut off or corrupt", parse.Err)
	}
	r.fields = r.fields[:0]
	for _, field := range fields {
		text := bytes.TrimSpace([]byte(field))
		r.fields = append(r.fields, text)
		filled += len(text)
	}
	return filled, err
}

// Read feeds encoding/csv a line at a time, so that it takes no more than its row.
func (r *records) Read(p []byte) (int, error) {
	if len(r.unfed) == 0 {
		line, err := r.next()
		if err != nil {
			return 0, err
		}
		r.unfed = append(append(r.unfed, line...), '\n')
	}
	n := copy(p, r.unfed)
	r.unfed = r.unfed[:copy(r.unfed, r.unfed[n:])]
	return n, nil
}

// fullRow is row for a table with a header. It skips the header where joined files repeat it.
func (r *records) fullRow() ([][]byte, error) {
	for {
		fields, err := r.row()
		if err != nil {
			return nil, err
		}
		for len(fields) > r.width && len(fields[len(fields)-1]) == 0 {
			fields = fields[:len(fields)-1]
		}
		if len(fields) != r.width {
			return nil, r.fail("expected %d fields, and it has %d; the file is cut off or corrupt", r.width, len(fields))
		}
		if !r.header || r.width == 1 || string(fields[r.width-1]) != r.first[r.width-1] || string(fields[0]) != r.first[0] {
			return fields, nil
		}
	}
}
