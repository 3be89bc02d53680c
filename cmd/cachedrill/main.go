// Command cachedrill compares cache strategies under traffic, attacks and faults.
package main

import "github.com/cachedrill/cachedrill"

func main() { cachedrill.Main() }
