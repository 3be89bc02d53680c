package replay

import (
	"flag"
	"testing"

	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload/trace"
)

var benchTrace = flag.String("trace", "", "a trace for BenchmarkReplay")

// BenchmarkReplay is for profiles. The comparison with libCacheSim is in bench/replay.
func BenchmarkReplay(b *testing.B) {
	if *benchTrace == "" {
		b.Skip("give -trace FILE")
	}
	for _, name := range []string{"lru", "sieve", "s3fifo", "curve"} {
		options := Options{Policies: []string{name}, Capacities: []Capacity{{Capacity: units.Capacity{Entries: 100_000}}}}
		if name == "curve" {
			options = Options{Policies: []string{"lru"}, Curve: true}
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				reader, err := trace.Open(*benchTrace, trace.Options{})
				if err != nil {
					b.Fatal(err)
				}
				if _, err := Run(b.Context(), reader, options); err != nil {
					b.Fatal(err)
				}
				reader.Close()
			}
		})
	}
}
