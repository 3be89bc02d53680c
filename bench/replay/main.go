// Command replay compares the speed of cachedrill's replay with libCacheSim's, in requests per CPU
// second of the whole process.
//
//	go run ./bench/replay PATH/TO/cachesim
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/bench/internal/process"
	"github.com/cachedrill/cachedrill/internal/results"
)

var (
	requests = flag.Int("requests", 20_000_000, "the length of the trace")
	exponent = flag.Float64("zipf", 1, "its exponent, over a million keys")
	rounds   = flag.Int("rounds", 3, "runs of each command; the fastest counts")
	only     = flag.String("only", "", "run the cases whose name has this `text`")
)

type contest struct {
	name         string
	goal         float64
	ours, theirs []string // theirs follow the trace's path
	file         string
}

func contests() []contest {
	var all []contest
	for _, policy := range []string{"lru", "sieve", "s3fifo"} {
		all = append(all, contest{policy, 2, []string{"--policy", policy, "--capacity", "100000"}, []string{"oracleGeneral", policy, "100000"}, binaryTrace})
	}
	var sizes []string
	for i := range 16 {
		sizes = append(sizes, fmt.Sprintf("%.0f", 1000*math.Pow(500, float64(i)/15)))
	}
	points := strings.Join(sizes, ",")
	const columns = "time-col=1,obj-id-col=2,obj-size-col=3,obj-id-is-num=true,has-header=true"
	return append(all,
		contest{"lru, csv", 4, []string{"--capacity", "100000"}, []string{"csv", "lru", "100000", "-t", columns}, csvTrace},
		contest{"lru, 16-point curve", 10, []string{"--curve", "--capacity", points}, []string{"oracleGeneral", "lru", points}, binaryTrace})
}

func main() {
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/replay [flags] PATH/TO/cachesim")
		os.Exit(2)
	}
	process.Main(run)
}

func run(folder, ours string) error {
	peer, err := filepath.Abs(flag.Arg(0))
	if err != nil {
		return err
	}
	if err := generate(folder); err != nil {
		return err
	}
	fmt.Printf("%d requests, Zipf %g; million requests per CPU second, the best of %d\n", *requests, *exponent, *rounds)
	fmt.Printf("%-20s %11s %12s %7s %5s  %s\n", "case", "cachedrill", "libCacheSim", "ratio", "goal", "miss ratios")
	for _, c := range contests() {
		if strings.Contains(c.name, *only) {
			if err := c.run(folder, ours, peer); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	return nil
}

var peerMissRatio = regexp.MustCompile(`req, miss ratio ([\d.]+)`)

func (c contest) run(folder, ours, peer string) error {
	// The peer's hash table is smaller when the path has data/trace. in it. It gets the faster of the two.
	small := filepath.Join("data", c.file)
	peerArgs := slices.Concat(c.theirs, []string{"--ignore-obj-size", "1", "--num-thread", "1"})
	commands := [][]string{
		slices.Concat([]string{ours, "replay", small, "--json", "--no-report"}, c.ours),
		slices.Concat([]string{peer, small}, peerArgs),
		slices.Concat([]string{peer, c.file}, peerArgs),
	}
	best, outputs := []float64{math.Inf(1), math.Inf(1), math.Inf(1)}, make([][]byte, len(commands))
	for range *rounds {
		for i, words := range commands {
			usage, err := process.Run(folder, words...)
			if err != nil {
				return err
			}
			outputs[i], best[i] = usage.Output, min(best[i], usage.CPU.Seconds())
		}
	}
	var replayed results.Replay
	theirs := peerMissRatio.FindSubmatch(outputs[1])
	if err := json.Unmarshal(outputs[0], &replayed); err != nil || theirs == nil {
		return errors.Join(err, errors.New("a miss ratio is missing from the output"))
	}
	theirRatio, err := strconv.ParseFloat(string(theirs[1]), 64)
	millions, peerTime := float64(*requests)/1e6, min(best[1], best[2])
	fmt.Printf("%-20s %11.2f %12.2f %6.1f× %4.0f×  %.4f %.4f\n", c.name, millions/best[0], millions/peerTime, peerTime/best[0], c.goal, replayed.Results[0].MissRatio, theirRatio)
	return err
}
