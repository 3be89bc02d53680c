package search

// This file reads the sizes that tune may try, and their prices.

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/units"
)

var sizable = []string{"cache.capacity", "cache.nodes", "cache.replicas", "db.capacity", "db.connections", "db.replicas"}

// Sizes is the systems that tune may try.
type Sizes struct {
	source   study.Source
	Scenario *scenario.Scenario
	axes     []axis
	priced   bool
}

// axis is a setting with the values to try, in rising order.
type axis struct {
	*Range
	values []float64
	price  float64 // for 1 of its unit
}

// mostPoints bounds the combinations, and so how fine the steps are.
const mostPoints = 200_000

// NewSizes reads ranges such as db.connections=8..256, and prices such as cache.capacity=12/GiB.
func NewSizes(source study.Source, ranges, prices []string) (*Sizes, error) {
	s, err := source()
	if err != nil {
		return nil, err
	}
	if len(s.SLO) == 0 {
		return nil, errNoSLO
	}
	sizes := &Sizes{source: source, Scenario: s, priced: len(prices) > 0}
	for _, text := range ranges {
		if err := sizes.addRange(text); err != nil {
			return nil, err
		}
	}
	for steps, points := 33, math.Inf(1); points > mostPoints; steps-- {
		points = 1
		for i := range sizes.axes {
			sizes.axes[i].cut(steps)
			points *= float64(len(sizes.axes[i].values))
		}
	}
	for _, text := range prices {
		if err := sizes.addPrice(text); err != nil {
			return nil, err
		}
	}
	return sizes, nil
}

func (s *Sizes) index(path string) int {
	return slices.IndexFunc(s.axes, func(a axis) bool { return spell.Same(a.path, strings.TrimSpace(path)) })
}

func (s *Sizes) addRange(text string) error {
	path, span, _ := strings.Cut(text, "=")
	i := spell.Index(sizable, strings.TrimSpace(path))
	switch {
	case i < 0:
		return fmt.Errorf("--size takes one of %s; got %q", strings.Join(sizable, ", "), path)
	case s.index(path) >= 0:
		return fmt.Errorf("--size: %s is given twice", sizable[i])
	}
	r, err := NewRange(s.source, sizable[i]+"="+span)
	if errors.Is(err, errMalformedRange) {
		return fmt.Errorf("--size: expected PATH=LOW..HIGH with two rising quantities of one kind, such as cache.capacity=1GiB..16GiB; got %q", text)
	} else if err != nil {
		return err
	}
	for i, strategy := range s.Scenario.Strategies {
		if study.RunsAlike(r.ends[0], r.ends[1], i) && (strategy.Caches() || !strings.HasPrefix(r.path, "cache.")) {
			return fmt.Errorf("--size: the strategy %q has a %s of its own, or no use for one; remove that, or choose the others with --only", strategy.Name, r.path)
		}
	}
	s.axes = append(s.axes, axis{Range: r})
	return nil
}

// cut spaces values geometrically, and rounds them to two digits. A few whole numbers are all tried.
func (a *axis) cut(steps int) {
	a.values = []float64{a.low, a.high}
	few := a.whole && a.high-a.low < float64(steps)
	for i := 1.0; i < float64(steps)-1; i++ {
		from := max(a.low, min(1, a.high/100))
		value, unit := from*math.Pow(a.high/from, i/float64(steps-1)), 1.0
		for a.scale.Name == "bytes" && value >= 1024*unit {
			unit *= 1024
		}
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value/unit, 'e', 1, 64), 64) // it was just written
		if value *= unit; few {
			value = a.low + i
		} else if a.whole {
			value = math.Round(value)
		}
		if a.low < value && value < a.high {
			a.values = append(a.values, value)
		}
	}
	slices.Sort(a.values)
	a.values = slices.Compact(a.values)
}

func (a *axis) text(step int) string {
	value := a.values[step]
	for _, unit := range []string{"TiB", "GiB", "MiB", "KiB"} { // a tenth of one is no whole number of bytes
		size, _ := units.ParseBytes("1" + unit)
		if tenths := math.Round(10 * value / float64(size)); a.scale.Name == "bytes" && tenths >= 10 && math.Abs(tenths*float64(size)/10-value) < 1 {
			return strconv.FormatFloat(tenths/10, 'f', -1, 64) + unit
		}
	}
	return a.scale.Format(value)
}

// addPrice reads PATH=PRICE, or PATH=PRICE/AMOUNT.
func (s *Sizes) addPrice(text string) error {
	path, rest, _ := strings.Cut(text, "=")
	i := s.index(path)
	if i < 0 {
		return fmt.Errorf("--price: %q has no --size, so its price would have no effect", path)
	}
	a := &s.axes[i]
	number, amount, per := strings.Cut(rest, "/")
	price, err := strconv.ParseFloat(strings.Trim(number, " $€£"), 64)
	if amount = strings.TrimSpace(amount); amount == "" || !strings.ContainsAny(amount[:1], "0123456789.") {
		amount = "1" + amount
	}
	scale, values, unlike := units.ParseAlike(amount, a.text(len(a.values)-1))
	switch {
	case a.price > 0:
		return fmt.Errorf("--price: %s is given twice", a.path)
	case err != nil || !(price > 0 && price < 1e15) || unlike != nil || scale.Name != a.scale.Name || values[0] <= 0 || !per && strings.HasSuffix(a.path, "capacity"):
		return fmt.Errorf("--price: expected a price above 0, such as cache.nodes=40, cache.capacity=12/GiB or db.capacity=90/1k/s; got %q", text)
	}
	a.price = price / values[0]
	return nil
}

// of leaves the cache at its smallest, and free, for a strategy that has none.
func (s *Sizes) of(strategy scenario.Strategy) *Sizes {
	own := *s
	own.axes = slices.Clone(s.axes)
	for i, a := range own.axes {
		if !strategy.Caches() && strings.HasPrefix(a.path, "cache.") {
			own.axes[i].values, own.axes[i].price = a.values[:1], 0
		}
	}
	return &own
}

func (s *Sizes) settings(steps []int) (all []scenario.Override) {
	for i, a := range s.axes {
		all = append(all, scenario.Override{Path: a.path, Value: a.text(steps[i])})
	}
	return all
}

// cost counts a replica's memory, node or capacity as it does its primary's. Without prices, each setting counts as its share of its range's top.
func (s *Sizes) cost(steps []int, system scenario.System) (cost, shares float64) {
	replicas := func(path string, given int) float64 {
		if i := s.index(path); i >= 0 {
			return s.axes[i].values[steps[i]]
		}
		return float64(given)
	}
	for i, a := range s.axes {
		value, copies := a.values[steps[i]], 1.0
		switch a.path {
		case "cache.capacity", "cache.nodes":
			copies += replicas("cache.replicas", system.Cache.Replicas)
		case "db.capacity":
			copies += replicas("db.replicas", system.DB.Replicas)
		case "cache.replicas": // it is for each primary
			copies = replicas("cache.nodes", system.Cache.Nodes)
		}
		cost, shares = cost+a.price*value*copies, shares+value/a.high
	}
	if !s.priced {
		return shares, shares
	}
	return cost, shares
}
