// Package units holds the quantities that scenario files and options are written in.
//
// An options struct uses these types, time.Duration, bool, int, float64 and string, and
// describes each field with tags:
//
//	yaml:"lock_ttl"      the name in the file
//	default:"3s"         the value when it is left out, written as in the file
//	doc:"…"              one line for `list`, the schema and the reference
//	min:"1" max:"64"     inclusive bounds; above:"0s" is an exclusive one
//	choices:"app,cache"  the words a string may be
//	never:"ok"           a duration may be `never`
//	unlimited:"ok"       a count or a rate may be `unlimited`
//	short:"scalar"       a bare scalar given for the struct sets this field; short:"list" likewise
//	required:"true"      it may not be left out
//
// A pointer field is nil when left out. A slice field also takes one bare item. A struct whose
// fields depend on each other implements Checker.
package units

import (
	"fmt"
	"time"
)

// Never is a duration that does not run out. Adding it to any instant of a run cannot overflow.
const Never time.Duration = 1 << 61

// Unlimited is a Count without a bound.
const Unlimited Count = 1 << 61

// Count is a number of things: 100k, 1.5M.
type Count int64

// Bytes is a size: 512MB, 2GiB.
type Bytes int64

// Ratio is a share from 0 to 1: 5%, 0.05.
type Ratio float64

// Rate is events per second: 20k/s, 1200/min. It is infinite when `unlimited`.
type Rate float64

// Bandwidth is bytes per second: 10Gbit/s. It is infinite when `unlimited`.
type Bandwidth float64

// Capacity bounds a cache by entries or by bytes. The zero value is `unlimited`.
type Capacity struct {
	Entries Count
	Bytes   Bytes
}

// Limited reports whether there is a bound.
func (c Capacity) Limited() bool { return c != Capacity{} }

// Checker is implemented by options that can be wrong as a whole although each field is in range.
type Checker interface{ Check() error }

// FieldError blames one field, so that the message can point at its line.
type FieldError struct {
	Field   string // a dotted path of yaml names, relative to the struct that was checked
	Problem string
}

func (e FieldError) Error() string { return e.Field + ": " + e.Problem }

// Blame returns a FieldError. Join several with errors.Join.
func Blame(field, format string, args ...any) error {
	return FieldError{Field: field, Problem: fmt.Sprintf(format, args...)}
}
