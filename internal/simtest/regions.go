package simtest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

var (
	faultStart = regexp.MustCompile(`\{kind: [a-z-]+,`)
	ownPattern = regexp.MustCompile(`(?m)^(strategies: \[\{pattern: [a-z-]+)`)
)

// WithRegions spreads a scenario of one strategy over two or three random regions, and aims some of its faults at one.
func WithRegions(r *rand.Rand, source string) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	regions := fmt.Sprintf("regions: [{name: us, share: %s}, {name: eu, round_trip: %s, replica_lag: %s%s}%s]\n",
		pick("50%", "70%"), pick("4ms", "30ms"), pick("20ms", "{exponential: 150ms}"), pick("", "", ", app: {instances: 2}", ", db: {connections: 3}"), pick("", "", ", ap"))
	source = faultStart.ReplaceAllStringFunc(source, func(start string) string {
		if strings.Contains(start, "region-") || r.IntN(3) == 0 {
			return start + " region: " + pick("us", "eu", "eu") + ","
		}
		return start
	})
	if !strings.Contains(source, "pattern: no-cache") {
		source = ownPattern.ReplaceAllString(source, "$1, remote: "+pick("direct", "direct", "replicated", "replicated", "none")+pick("", "", "", ", hold_off: 200ms", ", remote_marker: true"))
	}
	return regions + source
}
