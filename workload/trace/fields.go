package trace

import (
	"math"
	"regexp"
	"strings"

	"github.com/cachedrill/cachedrill/units"
)

// operations holds the words of Redis, Memcached, CacheLib, HTTP and hand-made logs.
var operations = map[string]Op{
	"get": Read, "gets": Read, "read": Read, "r": Read, "get_lease": Read, "mget": Read, "head": Read, "select": Read, "gat": Read,
	"hget": Read, "hmget": Read, "hgetall": Read, "getex": Read, "lookup": Read, "fetch": Read,
	"hset": Write, "hmset": Write, "mset": Write, "setnx": Write, "psetex": Write, "store": Write,
	"set": Write, "add": Write, "replace": Write, "cas": Write, "append": Write, "prepend": Write, "set_lease": Write, "setex": Write,
	"write": Write, "w": Write, "put": Write, "post": Write, "patch": Write, "update": Write, "insert": Write,
	"incr": Increment, "decr": Increment, "increment": Increment,
	"delete": Delete, "del": Delete, "d": Delete, "remove": Delete, "unlink": Delete, "invalidate": Delete,
	"fill": Fill, "touch": Expire, "expire": Expire,
}

// operationOf takes a word in any case, and also as in cache_read or CacheGet.
func operationOf(word string) (Op, bool) {
	word = strings.ToLower(word)
	if rest, found := strings.CutPrefix(word, "cache"); found && len(rest) > 2 {
		word = strings.TrimLeft(rest, "_-. ")
	}
	op, ok := operations[word]
	return op, ok
}

// flags holds the values of a column such as is_write.
var flags = map[string]bool{"1": true, "true": true, "t": true, "yes": true, "0": false, "false": false, "f": false, "no": false}

func (r *records) flaggedOp(field []byte, flagsWrites bool) (Op, error) {
	set, ok := flags[strings.ToLower(string(field))]
	if !ok {
		return 0, r.fail("%.20q is neither 0 nor 1", field)
	}
	if set == flagsWrites {
		return Write, nil
	}
	return Read, nil
}

func (r *records) op(field []byte) (Op, error) {
	op, ok := operations[string(field)]
	if !ok {
		if op, ok = operationOf(string(field)); !ok {
			return 0, r.fail("%.20q is no operation; expected one such as get, set or delete", field)
		}
	}
	return op, nil
}

var (
	grouped      = regexp.MustCompile(`^[1-9]\d{0,2}([,.' \x{a0}\x{202f}]\d{3})+$`)
	zeroFraction = regexp.MustCompile(`[.,]0{1,2}$`)
	rounded      = regexp.MustCompile(`^\d[.,]\d+E\+\d\d$`)
)

// whole reads a size or a count. An empty field is 0.
func (l *lines) whole(what string, field []byte) (uint32, error) {
	number, ok := digits(field)
	if !ok && len(field) > 0 {
		text := zeroFraction.ReplaceAll(field, nil)
		if grouped.Match(text) { // it has no fraction, so a mark can only group thousands
			text = []byte(columnName(string(text)))
		}
		if number, ok = digits(text); !ok {
			size, err := units.ParseBytes(string(text))
			if err != nil || size < 0 {
				return 0, l.fail("the %s %.20q is no whole number", what, field)
			}
			number = uint64(size)
		}
	}
	if number > math.MaxUint32 {
		return 0, l.fail("the %s %d is over the limit of %d", what, number, math.MaxUint32)
	}
	return uint32(number), nil
}
