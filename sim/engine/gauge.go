package engine

// Gauge is a count, with its peak since it was last sampled.
type Gauge struct{ now, peak int64 }

// Add changes the count.
func (g *Gauge) Add(change int64) {
	g.now += change
	g.peak = max(g.peak, g.now)
}

// Now returns the count.
func (g *Gauge) Now() int64 { return g.now }

// Sample returns the peak, and begins to look for the next.
func (g *Gauge) Sample() (peak int64) {
	peak, g.peak = g.peak, g.now
	return peak
}
