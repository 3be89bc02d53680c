package trace

import (
	"bytes"
	"strconv"
	"strings"
)

// command is how a Redis command touches keys. A script needs none: the capture shows its calls.
type command struct {
	least int // arguments
	apply func(m *monitor, args [][]byte)
}

var commands = commandTable()

func commandTable() map[string]command {
	table := map[string]command{}
	define := func(names string, least int, apply func(m *monitor, args [][]byte)) {
		for name := range strings.FieldsSeq(names) {
			table[name] = command{least, apply}
		}
	}
	each := func(op Op, evidence evidence) func(*monitor, [][]byte) {
		return func(m *monitor, keys [][]byte) {
			for _, key := range keys {
				m.add(key, op, evidence)
			}
		}
	}
	read, change := each(Read, mayMiss), each(Write, asGiven)
	define(`get getrange substr strlen getbit bitcount bitpos hget hmget hgetall hkeys hvals hlen hexists hstrlen hrandfield hscan
		lrange lindex llen lpos smembers sismember smismember scard srandmember sscan zrange zrevrange zrangebyscore zrevrangebyscore
		zrangebylex zrevrangebylex zscore zmscore zrank zrevrank zcard zcount zlexcount zrandmember zscan xrange xrevrange xlen
		geopos geodist geohash geosearch json.get`, 1, func(m *monitor, a [][]byte) { read(m, a[:1]) })
	define("mget exists sinter sunion sdiff pfcount", 1, read)
	define("del unlink", 1, each(Delete, asGiven))
	define("getdel", 1, func(m *monitor, a [][]byte) { read(m, a[:1]); m.add(a[0], Delete, asGiven) })
	define("getex", 1, func(m *monitor, a [][]byte) {
		read(m, a[:1])
		if len(a) > 2 {
			m.expire(a[0], string(bytes.ToLower(a[1])), a[2])
		}
	})
	define("incr decr incrby decrby incrbyfloat hincrby hincrbyfloat zincrby", 1, func(m *monitor, a [][]byte) { m.add(a[0], Increment, asGiven) })
	define("set setnx", 2, (*monitor).set)
	define("getset", 2, func(m *monitor, a [][]byte) { m.set([][]byte{a[0], a[1], []byte("get")}) })
	define("setex", 3, func(m *monitor, a [][]byte) { m.add(a[0], Write, mayFill, a[2]).TTL = m.ttl("ex", a[1]) })
	define("psetex", 3, func(m *monitor, a [][]byte) { m.add(a[0], Write, mayFill, a[2]).TTL = m.ttl("px", a[1]) })
	define("json.set", 3, func(m *monitor, a [][]byte) { m.add(a[0], Write, partFill, a[2]) })
	define("mset msetnx", 2, func(m *monitor, a [][]byte) {
		for ; len(a) >= 2; a = a[2:] {
			m.add(a[0], Write, mayFill, a[1])
		}
	})
	define("hset hmset hsetnx sadd zadd rpush lpush geoadd", 2, func(m *monitor, a [][]byte) { m.add(a[0], Write, partFill, a[1:]...) })
	define("append setrange rpushx lpushx lset linsert xadd", 2, func(m *monitor, a [][]byte) { m.add(a[0], Write, partWrite, a[len(a)-1]) })
	define(`setbit bitfield pfadd pfmerge hdel srem spop zrem zpopmin zpopmax zremrangebyscore zremrangebyrank zremrangebylex lpop rpop lrem ltrim
		xdel xtrim sinterstore sunionstore sdiffstore zunionstore zinterstore zdiffstore zrangestore restore`, 1, func(m *monitor, a [][]byte) { change(m, a[:1]) })
	define("smove lmove rpoplpush blmove brpoplpush", 2, func(m *monitor, a [][]byte) { change(m, a[:2]) })
	define("rename renamenx", 2, func(m *monitor, a [][]byte) { m.add(a[0], Delete, asGiven); change(m, a[1:2]) })
	for name, form := range map[string]string{"expire": "ex", "pexpire": "px", "expireat": "exat", "pexpireat": "pxat"} {
		define(name, 2, func(m *monitor, a [][]byte) { m.expire(a[0], form, a[1]) })
	}
	return table
}

func (m *monitor) set(args [][]byte) {
	evidence, ttl := mayFill, float32(0)
	for i := 2; i < len(args); i++ {
		switch option := string(bytes.ToLower(args[i])); option {
		case "get":
			m.add(args[0], Read, mayMiss)
			evidence = asGiven
		case "xx":
			evidence = asGiven
		case "ex", "px", "exat", "pxat":
			if i++; i < len(args) {
				ttl = m.ttl(option, args[i])
			}
		}
	}
	m.add(args[0], Write, evidence, args[1]).TTL = ttl
}

// expire gives a key a TTL. One that has already run out deletes the key.
func (m *monitor) expire(key []byte, form string, amount []byte) {
	if ttl := m.ttl(form, amount); ttl > 0 {
		m.add(key, Expire, asGiven).TTL = ttl
	} else {
		m.add(key, Delete, asGiven)
	}
}

// ttl returns the seconds that an option of SET, such as PX, stands for.
func (m *monitor) ttl(form string, amount []byte) float32 {
	number, _ := strconv.ParseInt(string(amount), 10, 64) // Redis refused what is no number
	seconds := float64(number)
	if strings.HasPrefix(form, "p") {
		seconds /= 1000
	}
	if strings.HasSuffix(form, "at") {
		seconds -= m.now.Seconds()
	}
	return float32(max(seconds, 0))
}
