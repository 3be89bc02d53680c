// Package condition reads and judges the expressions of a scenario's slo and expect.
package condition

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// The facts about a strategy that a condition can name beside the metrics. Their Value is 1 or 0.
const (
	MeetsSLO  = "meets_slo"
	Recovered = "recovered" // recovery_time is not null
)

// Ref is a figure that a condition names.
type Ref struct {
	Metric   string
	Strategy string // empty for the strategy being judged
}

// Fact reports whether the figure is true or false, not a number.
func (r Ref) Fact() bool { return r.Metric == MeetsSLO || r.Metric == Recovered }

// Expr is a compiled condition.
type Expr struct {
	Refs    []Ref
	Limit   *float64 // if it has the form `metric < limit` or `metric > limit`
	program *vm.Program
}

const (
	maxLength = 2000
	maxRefs   = 12 // each doubles the combinations of ceilings to try
)

// Compile reads a condition. It may name the given strategies.
func Compile(text string, strategies []string) (*Expr, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("a condition has at most %d characters", maxLength)
	}
	tokens, err := scan(text, strategies)
	if err != nil {
		return nil, err
	}
	e := &Expr{}
	source := e.translate(tokens)
	switch {
	case len(e.Refs) == 0:
		return nil, errors.New("the condition names no metric; expected one such as stale_ratio < 1%")
	case len(e.Refs) > maxRefs:
		return nil, fmt.Errorf("a condition names at most %d figures; split it up", maxRefs)
	}
	if err := e.checkComparisons(tokens); err != nil {
		return nil, err
	}
	e.program, err = expr.Compile(source, expr.Env(e.env(make([]float64, len(e.Refs)))), expr.AsBool())
	if problem, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(problem.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("expected a comparison such as stale_ratio < 1%%: %w", err)
	}
	return e, nil
}

func variable(index int) string { return "figure" + strconv.Itoa(index) }

func (e *Expr) env(values []float64) map[string]any {
	env := make(map[string]any, len(values))
	for i, ref := range e.Refs {
		if env[variable(i)] = values[i]; ref.Fact() {
			env[variable(i)] = values[i] == 1
		}
	}
	return env
}

// Value is a measured figure. It lies between Least and Most, which differ only where a stale
// window was still open at the end. NaN is no data.
type Value struct{ Least, Most float64 }

// Holds judges the condition on a value for each of Refs. It must hold at both ends of every
// value, and fails on one without data.
func (e *Expr) Holds(values []Value) bool { return e.holdsFrom(values, nil) }

func (e *Expr) holdsFrom(values []Value, chosen []float64) bool {
	if len(values) == 0 {
		result, err := expr.Run(e.program, e.env(chosen))
		return err == nil && result == true
	}
	v := values[0]
	return !math.IsNaN(v.Least) && e.holdsFrom(values[1:], append(chosen, v.Least)) &&
		(v.Most <= v.Least || e.holdsFrom(values[1:], append(chosen, v.Most)))
}
