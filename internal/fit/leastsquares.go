package fit

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// leastSquares moves x, within bounds, to where the squares of the residuals add up to least. It is Levenberg and
// Marquardt's method, which gonum lacks. The residuals are in standard errors, so a gain below 0.01 is none.
func leastSquares(x, low, high []float64, residuals func(x []float64) []float64) []float64 {
	const mostSteps, nudge = 60, 1e-4
	r, damping := residuals(x), 1.0
	for step := 0; step < mostSteps && len(x) > 0; step++ {
		slopes := mat.NewDense(len(x), len(r), nil) // a row for each unknown
		for i := range x {
			moved := slices.Clone(x)
			moved[i] += nudge
			row := floats.SubTo(slopes.RawRowView(i), residuals(moved), r)
			floats.Scale(1/nudge, row)
			if uphill := floats.Dot(row, r); x[i] <= low[i] && uphill > 0 || x[i] >= high[i] && uphill < 0 {
				clear(row) // it stays at its bound
			}
		}
		var curvature mat.SymDense
		var gradient mat.VecDense
		curvature.SymOuterK(1, slopes)
		gradient.MulVec(slopes, mat.NewVecDense(len(r), r))
		gain := 0.0
		for ; !(gain > 0) && damping < 1e9; damping *= 4 {
			next := dampedStep(x, low, high, &curvature, &gradient, damping)
			nextR := residuals(next)
			if gain = floats.Dot(r, r) - floats.Dot(nextR, nextR); gain > 0 {
				x, r, damping = next, nextR, max(damping/20, 1e-3)
			}
		}
		if !(gain > 0.01) {
			break
		}
	}
	return x
}

func dampedStep(x, low, high []float64, curvature *mat.SymDense, gradient *mat.VecDense, damping float64) []float64 {
	damped := mat.NewSymDense(len(x), nil)
	damped.CopySym(curvature)
	for i := range x {
		damped.SetSym(i, i, damped.At(i, i)+damping)
	}
	var factors mat.Cholesky
	var step mat.VecDense
	if !factors.Factorize(damped) || factors.SolveVecTo(&step, gradient) != nil {
		return x // more damping mends that
	}
	next := make([]float64, len(x))
	for i := range x {
		next[i] = min(max(x[i]-step.AtVec(i), low[i]), high[i])
	}
	return next
}
