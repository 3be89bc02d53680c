package production

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// The files in testdata are the servers' own output, less the lines that describe the machine.
func sample(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func read(texts ...string) (f Files, err error) {
	for _, text := range texts {
		if !Recognises([]byte(text)) {
			return f, fmt.Errorf("not recognised")
		}
		if err = f.Add("file", []byte(text)); err != nil {
			break
		}
	}
	return f, err
}

// asSaved returns a file as other programs save it.
func asSaved(text string) []string {
	plain := strings.ReplaceAll(text, "\r\n", "\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return []string{text, plain, strings.ReplaceAll(plain, "\n", "\r"), "\ufeff" + text, wide, "$ the command\n\n" + text + "\n\n", "```\n" + text + "```\n"}
}

func TestSnapshotsOfEachServer(t *testing.T) {
	for name, want := range map[string]string{
		"redis-6.txt":   "Redis 6.2.6 94020 100496 26970 13.414 false",
		"redis-7.txt":   "Redis 7.0.15 586287 469590 33164 57.537 true",
		"redis-8.txt":   "Redis 8.6.2 75608 119019 9557 19.11 true",
		"valkey.txt":    "Valkey 9.1.0 690828 365402 86883 39.215 false",
		"memcached.txt": "Memcached 1.6.18 163244 160468 23431 0 true",
	} {
		text := sample(t, name)
		for i, saved := range append(asSaved(text), fmt.Sprintf("%q", text)) {
			f, err := read(saved)
			if err != nil {
				t.Fatalf("%s, form %d: %v", name, i, err)
			}
			if s := f.Snapshots[0]; fmt.Sprintf("%s %g %g %g %.5g %v", s.Product, s.Hits, s.Misses, s.Entries, s.MeanLeft, s.Limit > 0) != want {
				t.Errorf("%s, form %d: got %+v, want %s", name, i, s, want)
			}
		}
	}
}

func TestTwoSnapshotsMayShareAFileAndComeInEitherOrder(t *testing.T) {
	first := sample(t, "memcached.txt")
	second := strings.NewReplacer("STAT uptime ", "STAT uptime 1", "get_hits 1", "get_hits 2").Replace(first)
	for _, files := range [][]string{{first + second}, {second, first}} {
		if f, err := read(files...); err != nil || len(f.Snapshots) != 2 || f.Snapshots[1].Hits-f.Snapshots[0].Hits != 100_000 {
			t.Errorf("%+v, %v", f.Snapshots, err)
		}
	}
}

func TestExportsOfEachDatabase(t *testing.T) {
	// The 600 reads of products, and the 300 of users. A report that ran once is left out.
	for name, total := range map[string]float64{
		"postgres.csv": (1.315796 + 0.437514) / 1e3, "psql.txt": (1.315796 + 0.437514) / 1e3,
		"mariadb.tsv": (27725528000 + 7570506000) / 1e12, "mysql.txt": (29016971000 + 10253523000) / 1e12,
	} {
		for i, saved := range asSaved(sample(t, name)) {
			f, err := read(saved)
			if err != nil {
				t.Fatalf("%s, form %d: %v", name, i, err)
			}
			reads, writes := f.Statements.Timing(false, func(string) bool { return true }), f.Statements.Timing(true, func(table string) bool { return table == "products" })
			if reads.Calls != 900 || math.Abs(reads.Mean*900/total-1) > 1e-6 || writes.Calls != 260 || reads.Median >= reads.Mean || reads.P99 <= reads.Mean {
				t.Errorf("%s, form %d: %+v and %+v", name, i, reads, writes)
			}
		}
	}
}

func TestNumbersAsSpreadsheetsWriteThem(t *testing.T) {
	for _, rows := range []string{
		"query,calls,total_time\nselect 1 from a,2000,1234.5", "query;calls;total_time\nselect 1 from a;2.000;1.234,5",
		"Query,Calls,Total Time\nselect 1 from a,\"2,000\",\"1,234.5\"", "query\tcalls\tmean_time\nselect 1 from a\t2 000\t0,61725", "query,calls,total_time\nselect 1 from a,2.00E+03,1.2345E+03",
	} {
		if f, err := read(rows); err != nil || f.Statements.All[0].Calls != 2000 || math.Abs(f.Statements.All[0].Mean-0.00061725) > 1e-12 {
			t.Errorf("%q: %+v, %v", rows, f.Statements, err)
		}
	}
}

func TestStatementsAreToldByTheirTable(t *testing.T) {
	for text, want := range map[string]string{
		`SELECT "u"."id" FROM "app"."Users" "u" FOR UPDATE`: "users false", "select extract(day from at), 'a from b' from orders": "orders false",
		"WITH old AS (SELECT 1 FROM a) UPDATE carts SET n = 1": "carts true", "/* from x */ DELETE FROM `shop` . `tags`": "tags true",
		"UPDATE LOW_PRIORITY IGNORE `carts` SET `n` = ?": "carts true", "INSERT DELAYED INTO logs VALUES (?)": "logs true", "DELETE QUICK IGNORE FROM tags": "tags true",
		"SELECT a IS NOT DISTINCT FROM b FROM pairs": "pairs false", "UPDATE ignored SET n = 1": "ignored true",
		"SELECT 1": "", "COMMIT": "", "select * from pg_catalog.pg_type": "", "SELECT * FROM `mysql` . `user`": "", "CREATE USER a PASSWORD 'hunter2'": "",
	} {
		if s, ours := classify(text); ours != (want != "") || ours && fmt.Sprint(s.Table, " ", s.Writes) != want {
			t.Errorf("%s: got %+v and %v, want %q", text, s, ours, want)
		}
	}
}

func TestWhatCannotBeUsedIsRefusedWithItsCause(t *testing.T) {
	info := sample(t, "redis-7.txt")
	later := strings.Replace(info, "server_time_usec:1", "server_time_usec:2", 1)
	for says, files := range map[string][]string{
		"no keyspace_hits":             {info[:strings.Index(info, "keyspace_hits")]},
		"no Keyspace section":          {info[:strings.Index(info, "# Keyspace")]},
		"db0 is no whole number":       {info[:strings.Index(info, ",expires=")]},
		"evicted_keys is no whole":     {strings.Replace(info, "\nevicted_keys:", "\nevicted_keys:hunter2", 1)},
		"replica":                      {strings.Replace(info, "role:master", "role:slave", 1)},
		"Sentinel":                     {"redis_version:7.0.0\nredis_mode:sentinel\n"},
		"under a second apart":         {info, info},
		"different servers":            {info, sample(t, "redis-8.txt")},
		"were reset":                   {info, strings.Replace(later, "keyspace_hits:5", "keyspace_hits:", 1)},
		"no reads between":             {info, later},
		"more than two":                {info + info + info},
		"an export of statements too":  {sample(t, "postgres.csv"), sample(t, "mysql.txt")},
		"no column of times":           {"query,calls\nselect 1 from a,1"},
		"lacks a column":               {"query,total_time\nselect 1 from a,1"},
		"thousands or a fraction":      {"query;calls;total_time\nselect 'hunter2' from a;7;1,234"},
		"line 3 has 2 columns":         {"query,calls,total_time\nselect 1 from a,1,1\nselect 'hunter2' from b,1"},
		"calls is not a plain number":  {"query,calls,total_time\nselect 1 from a,hunter2,1"},
		"a user who may see all state": {"query,calls,total_time\n<insufficient privilege>,5,1"},
	} {
		if _, err := read(files...); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestTracesAreNotRecognised(t *testing.T) {
	for _, text := range []string{"", "time,key,query\n1,a,b\n", "used_memory_notes\nuser:1\n", `1.5 [0 127.0.0.1:1] "set" "a" "x\r\nkeyspace_hits:1"`} {
		if Recognises([]byte(text)) {
			t.Errorf("%q", text)
		}
	}
}

// fuzz requires an error, or figures that a model can be built on and that the line ends of Windows do not change.
func fuzz(f *testing.F, seeds ...string) {
	for _, name := range seeds {
		f.Add([]byte(sample(f, name)))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var files Files
		if !Recognises(content) || files.Add("file", content) != nil {
			return
		}
		if utf8.Valid(content) && !bytes.ContainsAny(content, "\r\x1b") {
			var again Files
			if err := again.Add("file", bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))); err != nil || !reflect.DeepEqual(again, files) {
				t.Errorf("with CRLF %+v and error %v, with LF %+v", again, err, files)
			}
		}
		var figures []float64
		for _, s := range files.Snapshots {
			figures = append(figures, s.Clock, s.Hits, s.Misses, s.Evicted, s.Expired, s.Entries, s.MeanLeft, s.Memory, s.Limit, s.Deletes)
			if strings.ContainsAny(s.Product+s.Policy, "\n#:") {
				t.Errorf("%q and %q could break a scenario", s.Product, s.Policy)
			}
		}
		if files.Statements != nil {
			reads, writes := files.Statements.Timing(false, func(string) bool { return true }), files.Statements.Timing(true, func(string) bool { return true })
			figures = append(figures, reads.Calls-1, reads.Median, reads.P99-reads.Median, writes.Median, writes.P99-writes.Median)
		}
		for i, figure := range figures {
			if !(figure >= 0) || math.IsInf(figure, 0) {
				t.Errorf("figure %d is %v", i, figure)
			}
		}
	})
}

func FuzzInfo(f *testing.F)  { fuzz(f, "redis-6.txt", "redis-8.txt", "valkey.txt") }
func FuzzStats(f *testing.F) { fuzz(f, "memcached.txt") }
func FuzzStatements(f *testing.F) {
	fuzz(f, "postgres.csv", "psql.txt", "mariadb.tsv", "mysql.txt")
}
