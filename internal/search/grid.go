package search

// This file finds the cheapest point of a grid that passes a costly test.

import (
	"cmp"
	"slices"
)

// point is a step on each axis, from 0.
type point struct {
	steps []int
	cost  float64
	state state
}

type state uint8

const (
	untried  state = iota
	presumed       // to fail, since a point with more of everything did
	failed
	passed
)

// trial tests a point. If it fails, all points from floor up to it are presumed to fail too.
type trial func(p *point) (passes bool, floor []int, err error)

// grid is every combination of steps, the cheapest first.
type grid struct {
	points []*point
	try    trial
}

func newGrid(lengths []int, cost func(steps []int) float64, try trial) *grid {
	all := [][]int{nil}
	for _, length := range lengths {
		var longer [][]int
		for _, steps := range all {
			for step := range length {
				longer = append(longer, append(slices.Clone(steps), step))
			}
		}
		all = longer
	}
	g := &grid{try: try}
	for _, steps := range all {
		g.points = append(g.points, &point{steps: steps, cost: cost(steps)})
	}
	slices.SortStableFunc(g.points, func(a, b *point) int { return cmp.Compare(a.cost, b.cost) })
	return g
}

// best returns the cheapest point that has passed, or nil, and the cheaper points that are still untried.
func (g *grid) best() (best *point, open []*point) {
	for _, p := range g.points {
		switch p.state {
		case passed:
			return p, open
		case untried:
			open = append(open, p)
		}
	}
	return nil, open
}

func atMost(a, b []int) bool {
	for i := range a {
		if a[i] > b[i] {
			return false
		}
	}
	return true
}

func (g *grid) test(p *point) error {
	passes, floor, err := g.try(p)
	if p.state = passed; !passes {
		g.fail(p, floor)
	}
	return err
}

func (g *grid) fail(p *point, floor []int) {
	p.state = failed
	for _, q := range g.points {
		if q.state == untried && atMost(floor, q.steps) && atMost(q.steps, p.steps) {
			q.state = presumed
		}
	}
}

// search goes on while more is true, and until no cheaper point is open. It tries the largest point first.
func (g *grid) search(more func() bool) error {
	for {
		_, open := g.best()
		largest := g.points[len(g.points)-1]
		switch {
		case largest.state == untried:
			open = []*point{largest}
		case len(open) == 0 || !more():
			return nil
		}
		if err := g.test(mostInformative(open)); err != nil {
			return err
		}
	}
}

// mostInformative is bisection in several dimensions. A pass settles all more expensive points, and a failure all smaller ones.
// It takes the point whose worse outcome settles most, judging by a sample.
func mostInformative(open []*point) (best *point) {
	every := func(most int) int { return len(open)/most + 1 }
	mostSettled := -1
	for i := len(open) - 1; i >= 0; i -= every(300) {
		smaller := 0
		for j := i; j >= 0; j -= every(1000) {
			if atMost(open[j].steps, open[i].steps) {
				smaller += every(1000)
			}
		}
		if settled := min(smaller, len(open)-i); settled > mostSettled {
			best, mostSettled = open[i], settled
		}
	}
	return best
}

// below returns the point that is one step lower on an axis, or nil.
func (g *grid) below(p *point, axis int) *point {
	steps := slices.Clone(p.steps)
	steps[axis]--
	if i := slices.IndexFunc(g.points, func(q *point) bool { return slices.Equal(q.steps, steps) }); i >= 0 {
		return g.points[i]
	}
	return nil
}

// descend tests the steps below the best point, presumed or not, until all of them fail. It returns that point, or nil.
func (g *grid) descend() (*point, error) {
	best, _ := g.best()
	for axis := 0; best != nil && axis < len(best.steps); axis++ {
		if lower := g.below(best, axis); lower != nil && lower.state < failed {
			if err := g.test(lower); err != nil {
				return nil, err
			}
			if lower.state == passed {
				best, axis = lower, -1
			}
		}
	}
	return best, nil
}
