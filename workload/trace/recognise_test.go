package trace

import (
	"fmt"
	"strings"
	"testing"
)

// rows returns a header and 200 lines. Row n asks for the key n×n mod 17, so the keys start 0, 1, 4.
func rows(header string, line func(n, key int) string) string {
	text := header
	for n := range 200 {
		text += line(n, n*n%17) + "\n"
	}
	return text
}

// form is rows for a format in which %[1]d is the row's number, %[2]d its key and %[3]s get or set.
func form(header, format string) string {
	return rows(header, func(n, key int) string {
		text, _, _ := strings.Cut(fmt.Sprintf(format, n, key, []string{"get", "set"}[n%2]), "%!(EXTRA")
		return text
	})
}

func TestColumnsAreFoundAndNamed(t *testing.T) {
	const numbered = "key from column 2, time from column 1, size from column 3"
	for _, c := range []struct{ text, second, columns string }{
		{form("", "%d %d 512"), "1s read 1 512", numbered},
		{form("", "%d,%d,512"), "1s read 1 512", numbered},
		{form("Requests of 14 March\n\n", "  %5d   %3d   512 "), "1s read 1 512", numbered},
		{form("", `%d "p%d" 512`), "1s read p1 512", numbered},
		{form("", "%d p%d"), "1s read p1 0", "key from column 2, time from column 1"},
		{form("", "p%[2]d 512"), "0s read p1 512", "key from column 1, size from column 2"},
		{form("", "%[3]s p%[2]d"), "0s write p1 0", "key from column 2, op from column 1"},
		{form("", "17000000%05[1]d %[3]s p%[2]d 9"), "1ms write p1 9", "key from column 3, time from column 1, size from column 4, op from column 2"},
		{form("", "2024-03-14 09:00:00.%03d p%d"), "1ms read p1 0", "key from column 3, date from column 1, time from column 2"},
		{form("time key size\n", "%d p%d 512"), "1s read p1 512", `key from "key", time from "time", size from "size"`},
		{form("# time id size\n", "%d %d 512"), "1s read 1 512", numbered},
		{form("timestamp product_id\n", "%d p%d"), "1s read p1 0", `key from "product_id", time from "timestamp"`},
		{form("id,timestamp,product_id\n", "%[1]d,%[1]d,p%[2]d"), "1s read p1 0", `key from "product_id", time from "timestamp"`},
		{form("id,client_id,itemId\n", "x%[1]d,c%[2]d,p%[2]d"), "0s read p1 0", `key from "itemId"`},
		{form("id,shop_id\n", "p%[2]d,s%[2]d"), "0s read p1 0", `key from "id"`},
		{form("timestamp,key,action\n", "%d,p%d,%s"), "1s write p1 0", `key from "key", time from "timestamp", op from "action"`},
		{form("key,method,type\n", "p%[2]d,loadUser,%[3]s"), "0s write p1 0", `key from "key", op from "type"`},
		{form("key,event\n", "p%[2]d,cache_%[3]s"), "0s write p1 0", `key from "key", op from "event"`},
		{rows("key,is_write\n", func(n, key int) string { return fmt.Sprintf("p%d,%d", key, n%2) }), "0s write p1 0", `key from "key", op from "is_write"`},
		{form("date,url,time\n", "2024-03-14T09:00:00.%03[1]dZ,p%[2]d,0.%[2]d"), "1ms read p1 0", `key from "url", time from "date"`},
		{form("", "%d|p%d|%s"), "1s write p1 0", "key from column 2, time from column 1, op from column 3"},
		{form("", "user|%[2]d"), "0s read user|1 0", ""},
		{form("key,grade\n", "p%[2]d,d"), "0s read p1 0", `key from "key"`},
		{form("", "red shoes %[2]d"), "0s read red shoes 1 0", ""},
		{form("Keys of 14 March\n\nkey\n", "p%[2]d"), "0s read p1 0", ""},
		{form("", "%[1]d"), "0s read 1 0", ""},
	} {
		lines, _, err := read("-", c.text, Options{})
		if err != nil || len(lines) != 200 || lines[1] != c.second {
			t.Errorf("%.60q: %d requests, starting %q, and %v; want 200, the second %q", c.text, len(lines), fmt.Sprint(lines[:min(2, len(lines))]), err, c.second)
		} else if r, _ := NewReader(strings.NewReader(c.text), "-", Options{}); r.Columns() != c.columns {
			t.Errorf("%.60q: %s; want %s", c.text, r.Columns(), c.columns)
		}
	}
}

func TestWhatIsNoTraceOrUnclearIsRefused(t *testing.T) {
	for text, wanted := range map[string]string{
		"# Server\r\nredis_version:7.0.15\r\nos:Linux 6.1 x86_64\r\n":   "Redis's INFO",
		"# Keyspace\ndb0:keys=1,expires=0,avg_ttl=0\n":                  "Redis's INFO",
		"STAT pid 7\nSTAT uptime 9\nEND\n":                              "Memcached's stats",
		form("", `{"time":%d,"key":"p%d"}`):                             "JSON",
		"duration: 1m\nworkload: {rate: 1k/s}\n":                        "a scenario",
		"Dear reader\nthis is a letter and\nno trace of any kind\n":     "not a trace",
		form("", "Mar 14 09:00:00 shop app: looked up p%[2]d"):          "not a trace",
		form("", "%[1]d 8 %[2]d 0 %[1]d"):                               "--key",
		form("", "%[1]d %[2]d %[1]d"):                                   "--key",
		form("", "%d 512 %d"):                                           "--key",
		form("", "%d,5 p%d 512"):                                        "--key",
		form("", "setting_%[1]d=on"):                                    "no line occurs twice",
		form("id,time\n", "%[1]d,%[1]d"):                                "no value of column 1 occurs twice",
		form("id,user_id,product_id\n", "%[1]d,u%[2]d,p%[2]d"):          "several columns could be the key",
		form("key,event\n", "p%[2]d,row_%[3]s"):                         "choose another with --op",
		"#Fields: date time cs-uri-stem\n":                              "has no cs-method",
		form("key,first,second\n", "p%[2]d,%[3]s,get"):                  "choose one with --op",
		form("key,action\n", "p%[2]d,%[3]s") + "p1,frob\n":              `"frob" is no operation`,
		form("key,action\n", "p%[2]d,%[3]s\np1,look\np2,look"):          `"look" is no operation`,
		form("", "%d %d 512") + "200 3\n":                               "line 201: expected 3 fields",
		samples[logFormat].text + `::1 - - [14/Mar/2024:09:00:03 +0000`: "line 3",
	} {
		if _, _, err := read("-", text, Options{}); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("%.60q: %v, want %s", text, err, wanted)
		}
	}
}

func TestAKeyThatWasGivenNeedNotRepeat(t *testing.T) {
	for text, options := range map[string]Options{form("key\n", "p%[1]d"): {Format: csvFormat}, form("id,n\n", "%[1]d,1"): {Key: "id"}, form("", "a b %[1]d"): {Format: txtFormat}} {
		if lines, notes, err := read("-", text, options); err != nil || len(lines) != 200 || len(notes) != 1 || !strings.Contains(notes[0], "No key was seen twice") {
			t.Errorf("%.20q: %d requests, %q, %v", text, len(lines), notes, err)
		}
	}
}

func TestAccessLogs(t *testing.T) {
	text := `$ tail access.log
192.0.2.7 - - [14/Mar/2024:09:00:00 +0000] "GET /a?x=1 HTTP/1.1" 304 0 "-" "Mozilla/5.0 (X11; Linux, like Gecko) [en] \"quoted\""
192.0.2.7 - - [14/Mar/2024:09:00:09 +0000] "GET /a?x=1 HTTP/1.1" 200 512 "https://shop.example/" "curl/8"
192.0.2.7 - - [14/Mar/2024:09:00:02 +0000] "HEAD /a?x=1 HTTP/1.1" 200 0

192.0.2.7 - - [14/Mar/2024:09:00:10 +0000] "POST /a?x=1 HTTP/1.1" 403 20
192.0.2.7 - - [14/Mar/2024:09:00:10 +0000] "POST /a?x=1 HTTP/1.1" 200 20
192.0.2.7 - - [14/Mar/2024:09:00:10 +0000] "OPTIONS * HTTP/1.0" 200 0
192.0.2.7 - - [14/Mar/2024:09:00:10 +0000] "-" 408 -
192.0.2.7 - - [14/Mar/2024:09:00:11 +0000] "GET /say\"hi" 200 3
shop.example:443 192.0.2.7 - - [14/Mar/2024:09:00:12 +0000] "DELETE /a HTTP/1.1" 204 0
`
	want(t, "access.log", text, Options{},
		"0s read /a?x=1 512", "9s read /a?x=1 512", "9s read /a?x=1 512", "10s write /a?x=1 512", `11s read /say\"hi 3`, "12s delete shop.example/a 0")
	if _, notes, _ := read("-", text, Options{}); len(notes) != 1 || !strings.HasSuffix(notes[0], "malformed requests (1), other methods (1), writes that failed (1).") {
		t.Error(notes)
	}
}

func TestW3CLogs(t *testing.T) {
	text := `#Version: 1.0
#Fields: date time cs-method cs-uri-stem cs-uri-query sc-status sc-bytes
2024-03-14 09:00:00 GET /a x=1 200 512
2024-03-14 09:00:01 POST /a - 403 20
#Fields: date time sc-bytes cs-method cs-uri-stem sc-status
2024-03-14	09:00:02	7	GET	/a	200
`
	want(t, "u_ex.log", text, Options{}, "0s read /a?x=1 512", "2s read /a 7")
}

func TestTheMonitorOfAnOldRedis(t *testing.T) {
	want(t, "-", "OK\n1340821247.000000 \"MONITOR\"\n1340821247.000000 \"get\" \"a\"\n+1340821248.500000 (db 1) \"get\" \"a] \\\"b\"\n", Options{}, "0s read a 0", `1.5s read db1/a] "b 0`)
	want(t, "-", "1340821247.000000 (db 1) \"get\" \"p7\"\n", Options{}, "0s read db1/p7 0")
}

func TestOracleRecordsOfSizeZeroAreSkipped(t *testing.T) {
	text := oracleRecords([4]int64{7, 5, 0, 3}, [4]int64{8, 6, 20, -1}, [4]int64{9, 5, 10, -1})
	want(t, "-", text, Options{}, "0s read 6 20", "1s read 5 10")
	if _, notes, _ := read("-", text, Options{}); len(notes) != 1 || !strings.Contains(notes[0], "size 0 (1)") {
		t.Error(notes)
	}
}
