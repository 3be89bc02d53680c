package simtest

import "runtime/debug"

// Each run leaves a small heap behind, so by default the collector would take up to half of a test's time.
func init() { debug.SetGCPercent(400) }
