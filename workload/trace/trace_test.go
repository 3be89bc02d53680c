package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
)

// read returns a line for each request, such as "1s read a 10", and the notes.
func read(name, text string, options Options) (lines, notes []string, err error) {
	names := map[uint64]string{}
	options.Named = func(key uint64, name []byte) { names[key] = string(name) }
	r, err := NewReader(strings.NewReader(text), name, options)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	err = r.Each(func(requests []Request) error {
		for _, q := range requests {
			name, ok := names[q.Key]
			if !ok {
				name = fmt.Sprint(q.Key)
			}
			line := fmt.Sprintf("%v %s %s %d", q.Time, []string{"read", "write", "increment", "delete", "fill", "expire"}[q.Op], name, q.Size)
			if q.Guessed {
				line += "?"
			}
			if q.TTL > 0 {
				line += fmt.Sprintf(" ttl %g", q.TTL)
			}
			lines = append(lines, line)
		}
		return nil
	})
	return lines, r.Notes(), err
}

func want(t *testing.T, name, text string, options Options, wanted ...string) {
	t.Helper()
	if got, _, err := read(name, text, options); err != nil || !slices.Equal(got, wanted) {
		t.Errorf("%s %.300q: error %v\n got %q\nwant %q", name, text, err, got, wanted)
	}
}

func oracleRecords(records ...[4]int64) string {
	var out []byte
	for _, r := range records {
		out = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(out, uint32(r[0])), uint64(r[1]))
		out = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(out, uint32(r[2])), uint64(r[3]))
	}
	return string(out)
}

func packings(text string) map[string]string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(text))
	w.Close()
	frames, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	var blocks bytes.Buffer
	x, _ := xz.WriterConfig{DictCap: 4096, BlockSize: 40}.NewWriter(&blocks)
	_, _ = x.Write([]byte(text))
	x.Close()
	return map[string]string{"gzip": zipped.String(), "xz": blocks.String(), "zstd": string(frames.EncodeAll([]byte(text), nil))}
}

var samples = map[string]struct {
	text string
	want []string
}{
	oracleFormat: {oracleRecords([4]int64{7, 5, 10, 3}, [4]int64{8, 6, 20, -1}, [4]int64{9, 5, 10, -1}), []string{"0s read 5 10", "1s read 6 20", "2s read 5 10"}},
	txtFormat:    {"a\n007\n\n7\nb c\n", []string{"0s read a 0", "0s read 007 0", "0s read 7 0", "0s read b c 0"}},
	csvFormat:    {"time,key,op,size\n1.5,a,GET,\n2,a,set,30\n3,b,del,\n", []string{"0s read a 30", "500ms write a 30", "1.5s delete b 0"}},
	twitterFormat: {"5,a,1,0,1,get,0\n5,a,1,40,1,set,60\n6,a,1,40,2,get,0\n6,a,1,50,2,set,60\n7,b,c,3,8,2,incr,0\n",
		[]string{"0s read a 50", "0s fill a 40 ttl 60", "1s read a 40", "1s write a 50 ttl 60", "2s increment b,c 8"}},
	metaFormat: {"op_time,key,key_size,op,op_count,size,cache_hits,ttl\n9,a,4,GET,2,30,2,0\n10,b,4,SET,1,5,0,60\n10,a,4,DELETE,1,0,0,0\n",
		[]string{"0s read a 30", "0s read a 30", "1s write b 5 ttl 60", "1s delete a 0"}},
	logFormat: {"192.0.2.7 - - [14/Mar/2024:09:00:00 +0000] \"GET /a HTTP/1.1\" 200 5\n::1 - jo [14/Mar/2024:10:00:02 +0100] \"PUT /a HTTP/2.0\" 204 -\n",
		[]string{"0s read /a 5", "2s write /a 5"}},
	monitorFormat: {"OK\n1.0 [0 [::1]:5] \"get\" \"a\"\n1.5 [0 unix:/r.sock] \"set\" \"a\" \"xyz\"\n", []string{"0s read a 3", "500ms fill a 3"}},
}

func TestEveryFormatIsKnownByItsStartInEveryPacking(t *testing.T) {
	for format, sample := range samples {
		want(t, "-", sample.text, Options{}, sample.want...)
		want(t, "misnamed.csv", sample.text, Options{Format: format}, sample.want...)
		want(t, "-", sample.text, Options{First: 1}, sample.want[0])
		for _, packed := range packings(sample.text) {
			want(t, "-", packed, Options{}, sample.want...)
		}
	}
	want(t, "-", strings.ReplaceAll(samples[twitterFormat].text, "\n", ",\n"), Options{}, samples[twitterFormat].want...)
	want(t, "-", "key,op,size,op_count,key_size\n1,GET,9,2,4\n", Options{}, "0s read 1 9", "0s read 1 9")
}

func TestAnotherFormatIsAnErrorWithItsPlace(t *testing.T) {
	for format, sample := range samples {
		for _, other := range Formats() {
			if other == format || format == metaFormat && other == csvFormat { // a meta trace is a CSV
				continue
			}
			if _, _, err := read("-", sample.text, Options{Format: other}); err == nil || !strings.Contains(err.Error(), "line ") && !strings.Contains(err.Error(), "offset ") {
				t.Errorf("%s read as %s: %v", format, other, err)
			}
		}
	}
}

func TestSpreadsheetsGiveTheCleanResult(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("time\tkey\tsize\r\n0\ta b\t1500\r\n61\t7\t2\r\n")
	for _, text := range []string{
		"time,key,size\n0,a b,1500\n61,7,2\n",
		"\ufeffTime;Key;Size\r\n0,0;\"a b\";1.500\r\n;;\r\n61,0;\"7\";2\r\n\r\n",
		"Export of May, by key\n\ntime\tkey\tsize\n2024-05-01 23:59:00\ta b\t1500\n2024-05-02 00:00:01\t7\t2",
		"Cache log,,\n,,\nSize (bytes),Key,Timestamp\n\"1,500\", a b ,5/1/2024 1:00:00 PM\n2.0,7,5/1/2024 1:01:01 PM\n",
		"sep=;\ntime;key;size;note\n31.12.2023 23:59:00;a b;1500;\"two\nlines\"\n01.01.2024 00:00:01;7;2;5\" wide\n",
		"time,key,size\r1700000000000,a b,1500\rtime,key,size\r1700000061000,7,2,\r",
		"time,key,size\n13/05/2024 23:59:00,a b,1500\n14/05/2024 00:00:01,7,2\n",
		"time_ms,key,size\n0,a b,1500\n61000,7,2\n",
		"seconds,key,size\n45000.5,a b,1500\n4.50615E+04,7,2\n",
		utf16,
	} {
		want(t, "t.csv", text, Options{}, "0s read a b 1500", "1m1s read 7 2")
	}
	want(t, "-", "0,a b,1500\n61,7,2\n", Options{Key: "2", Time: "1", Size: "3"}, "0s read a b 1500", "1m1s read 7 2")
	want(t, "-", "when,what,size\n0,a b,x\n61,7,y\n", Options{Key: "What", Time: "1", Size: "none"}, "0s read a b 0", "1m1s read 7 0")
}

func TestATimeColumnsNameGivesItsUnit(t *testing.T) {
	for name, wanted := range map[string]string{
		"seconds": "8m20s", "elapsed": "8m20s", "time_ms": "500ms", "time_milliseconds": "500ms", "Millis": "500ms",
		"Time (µs)": "500µs", "time_usec": "500µs", "microseconds": "500µs", "nanoseconds": "500ns",
	} {
		want(t, "-", name+",key\n0,a\n500,b\n", Options{Time: name}, "0s read a 0", wanted+" read b 0")
	}
}

func TestAMarkInATimeIsNotGuessed(t *testing.T) {
	for _, text := range []string{"time,key\n999,a\n\"1,001\",b\n", "time\tkey\n999\ta\n1,001\tb\n", "time;key\n999;a\n1.001;b\n"} {
		if _, _, err := read("-", text, Options{}); err == nil || !strings.Contains(err.Error(), "line 3") || !strings.Contains(err.Error(), "thousands") {
			t.Errorf("%q: %v", text, err)
		}
	}
	for _, text := range []string{"time,key\n1.000,a\n1.250,b\n", "time;key\n1,000;a\n1,250;b\n", "time;key\n0.875;a\n1.125;b\n", "time,key\n\"1,5\",a\n\"1,750\",b\n"} {
		want(t, "-", text, Options{}, "0s read a 0", "250ms read b 0")
	}
}

func TestDamageIsAnErrorWithItsPlace(t *testing.T) {
	records := samples[oracleFormat].text
	for text, wanted := range map[string]string{
		"":                                 "no requests",
		"time,key\n":                       "no requests",
		records[:60]:                       "offset 48: the last record has 12",
		records[:48]:                       "offset 48: the file is cut off",
		records + string(make([]byte, 24)): "offset 72",
		"time,key,size\n1,a,2\n2,b":        "line 3: expected 3 fields, and it has 2",
		"time,key\n1,a\n2,b,c\n":           "line 3: expected 2 fields",
		"time,key\n45363.5,a\n":            "count of days",
		"time,key\n1.7E+09,a\n":            "rounded by a spreadsheet",
		"key,size\na,\n":                   "line 2: the size is empty",
		"4,get,0\n" + samples[twitterFormat].text:                   "line 1",
		"time,key\n1,\"a\n2,b\n":                                    "line 2",
		"time,key\n1,a\nsoon,b\n":                                   "line 3: \"soon\" is no time",
		"time,key\n1,a\n2,\n":                                       "line 3: the key is empty",
		"key,size\na,1.5\n":                                         "line 2: the size",
		"key,size\n4.29E+17,1\n":                                    "line 2: a spreadsheet has rounded",
		"key,op\na,get\nb,frob\n":                                   "line 3: \"frob\" is no operation",
		"when,what\n1,a\n":                                          "line 1: no column is named key",
		"5,a,1,0,1,frob,0\n":                                        "--format twitter",
		"PK\x03\x04":                                                "unpack it",
		"time,key\n1/2/2024 10:00,a\n1/3/2024 10:00,a\n":            "line 3: \"1/3/2024 10:00\" could have its day or its month first",
		strings.Repeat("a\n", headSize) + "b\x00\n":                 fmt.Sprintf("line %d: it has a zero byte", headSize+1),
		samples[twitterFormat].text + "8,a,1,4":                     "line 6",
		samples[monitorFormat].text + `2.0 [0 lua] "set" "a" "secr`: "line 4",
	} {
		if _, _, err := read("-", text, Options{}); err == nil || !strings.Contains(err.Error(), wanted) || strings.Contains(err.Error(), "secr") {
			t.Errorf("%.60q: %v, want %s", text, err, wanted)
		}
	}
}

func TestACutArchiveIsNeverAShorterTrace(t *testing.T) {
	for format, sample := range samples {
		for packing, packed := range packings(sample.text) {
			for length := len(xzMagic); length < len(packed); length++ {
				if _, _, err := read("-", packed[:length], Options{}); err == nil {
					t.Errorf("%s in %s, cut to %d of %d bytes: no error", format, packing, length, len(packed))
				}
			}
		}
	}
}

func TestDoubtsAreNoted(t *testing.T) {
	for text, wanted := range map[string]string{
		"a\nb": "Line 2, the last, has no line end", "time,key\n9,a\n3,b\n": "go back at request 2", "key,op\na,2a\n": "every row is a read",
	} {
		if _, notes, err := read("-", text, Options{}); err != nil || len(notes) != 1 || !strings.Contains(notes[0], wanted) {
			t.Errorf("%q: %q, %v", text, notes, err)
		}
	}
}

func TestARealMonitorCapture(t *testing.T) {
	text, err := os.ReadFile("testdata/monitor-sample.txt")
	if err != nil {
		t.Fatal(err)
	}
	lines, notes, err := read("monitor-sample.txt", string(text), Options{})
	for i := range lines {
		_, lines[i], _ = strings.Cut(lines[i], " ")
	}
	wanted := []string{
		"read user:1001 14", "fill user:1001 14 ttl 300", "read user:1001 14", "read user:1001 14", "read user:1002 3", "read user:1003 7?",
		"fill user:1002 3 ttl 60", "write 商品:42 16", "read 商品:42 16", "read key with space 7?",
		"delete user:1001 0", "delete user:1002 0", "delete user:1003 0", "read db2/user:1001 7?", "write cart:7 5", "read cart:7 5",
		"increment views:9 7?", "expire views:9 0 ttl 30", "read user:1001 14", "write lock:1 1 ttl 3", "read lock:1 1", "write blob:1 7", "read blob:1 7",
	}
	if err != nil || !slices.Equal(lines, wanted) {
		t.Errorf("error %v\n got %q\nwant %q", err, lines, wanted)
	}
	if !strings.HasSuffix(notes[0], "auth (1), command (1), eval (1), exec (1), multi (1), ping (1), select (1).") {
		t.Error(notes)
	}
}

func TestFillsAreToldFromWrites(t *testing.T) {
	// Each step is a time and a command. The last sets k.
	for steps, wanted := range map[string]string{
		"0 get k; 0.1 set k v":                                  "fill",
		"0 get k; 5 set k v":                                    "write",
		"0 set k v; 1 get k; 1.1 set k w":                       "write",
		"0 set k v; 1 get k; 1.1 set k v":                       "fill",
		"0 set k v; 1 del k; 2 get k; 2.1 set k w":              "fill",
		"0 get k; 0.1 del k; 0.2 set k w":                       "write",
		"0 setex k 2 v; 3 get k; 3.1 set k w":                   "fill",
		"0 set k v; 0 expire k 9; 3 get k; 3.1 set k w":         "write",
		"0 get k; 0.6 get k; 1.2 get k; 1.8 get k; 1.9 set k v": "write",
		"0 get k; 0 get k; 0.1 set k v; 0.2 set k v":            "fill",
		"0 mget j k; 0.1 mset j v k v":                          "fill",
		"0 hgetall k; 0.1 hset k f v":                           "fill",
		"0 getset k v":                                          "write",
	} {
		var capture strings.Builder
		for step := range strings.SplitSeq(steps, "; ") {
			words := strings.Fields(step)
			at, _ := time.ParseDuration(words[0] + "s")
			fmt.Fprintf(&capture, "%.6f [0 127.0.0.1:1] \"%s\"\n", 1.7e9+at.Seconds(), strings.Join(words[1:], `" "`))
		}
		if lines, _, err := read("-", capture.String(), Options{}); err != nil || strings.Fields(lines[len(lines)-1])[1] != wanted {
			t.Errorf("%s: %q, %v; want a %s", steps, lines, err, wanted)
		}
	}
}

// fuzz requires that any input ends in an Error, or in requests whose times never go back and whose TTLs are
// finite and not negative. A text must give the same requests with the line ends of Windows.
func fuzz(f *testing.F, format, seed string) {
	f.Add(seed)
	f.Add(seed[:len(seed)/2])
	f.Fuzz(func(t *testing.T, text string) {
		requests, ok := checkedRequests(t, format, text)
		isPlainText := utf8.ValidString(text) && !strings.ContainsAny(text, "\r\x00") && !otherArchive.MatchString(text)
		if !ok || format == oracleFormat || !isPlainText || len(text) > headSize/2 {
			return
		}
		if again, _ := checkedRequests(t, format, strings.ReplaceAll(text, "\n", "\r\n")); !slices.Equal(again, requests) {
			t.Fatalf("with CRLF %+v, with LF %+v", again, requests)
		}
	})
}

func checkedRequests(t *testing.T, format, text string) (all []Request, ok bool) {
	r, err := NewReader(strings.NewReader(text), "-", Options{Format: format, First: 5000})
	if err == nil {
		defer r.Close()
		err = r.Each(func(requests []Request) error {
			all = append(all, requests...)
			return nil
		})
	}
	if _, ok := errors.AsType[Error](err); err != nil && !ok || err == nil && len(all) == 0 {
		t.Fatalf("error %v", err)
	}
	var last time.Duration
	for _, q := range all {
		if q.Time < last || q.Op > Expire || !(q.TTL >= 0 && q.TTL <= math.MaxFloat32) {
			t.Fatalf("%+v after %v", q, last)
		}
		last = q.Time
	}
	return all, err == nil
}

func FuzzOracleGeneral(f *testing.F) { fuzz(f, oracleFormat, samples[oracleFormat].text) }
func FuzzTxt(f *testing.F)           { fuzz(f, txtFormat, samples[txtFormat].text) }
func FuzzTwitter(f *testing.F)       { fuzz(f, twitterFormat, samples[twitterFormat].text) }
func FuzzMeta(f *testing.F)          { fuzz(f, metaFormat, samples[metaFormat].text) }

func FuzzAccessLog(f *testing.F) {
	f.Add("#Fields: date time cs-method cs-uri-stem cs-uri-query sc-status sc-bytes\n2024-03-14 09:00:00 GET /a b=1 200 5\n2024-03-14 09:00:02 PUT /a - 204 0\n")
	fuzz(f, logFormat, samples[logFormat].text)
}

func FuzzCSV(f *testing.F) {
	f.Add("title\ntime;key;size\n1/2/2024 10:00;\"a\nb\";1.500\n")
	fuzz(f, csvFormat, samples[csvFormat].text)
}

func FuzzMonitor(f *testing.F) {
	text, _ := os.ReadFile("testdata/monitor-sample.txt")
	f.Add(string(text))
	fuzz(f, monitorFormat, samples[monitorFormat].text)
}

func FuzzAnyFormat(f *testing.F) {
	for _, format := range Formats() {
		f.Add(samples[format].text)
	}
	fuzz(f, "", packings(samples[csvFormat].text)["gzip"])
}
