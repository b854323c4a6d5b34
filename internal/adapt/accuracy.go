package adapt

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/costogo/internal/stencil"
)

// iterationOneIn is the part of an accuracy that is left to the iteration.
const iterationOneIn = 20

// An accuracySearch solves on ever finer grids, each sized by the order observed on the last.
type accuracySearch struct {
	best    *pass
	reached float64 // by that pass
	stalls  int     // passes in a row that brought no clear gain
	isFinal bool    // the best choices are being solved again
}

// startCoarse starts from few nodes, but for axes that are exact as given.
func (j *job) startCoarse(ctx context.Context) error {
	if j.budget.admit(&j.choices) == nil {
		if err := j.inspect(ctx, true); err != nil {
			return err
		}
	}
	j.spec = j.spec.Coarse()
	if j.spec.Lattice {
		j.spec.Method = stencil.Multilinear
	}
	return nil
}

// conclude keeps a result and reports that the solve is over, or else sets the choices for the next pass.
func (j *job) conclude(latest *pass) (done bool) {
	const clearGain, mostStalls, erraticNodes = 0.8, 2, 1 << 14 // on a smaller grid the bar may still be erratic, or missing
	a, r := &j.accuracy, &latest.report
	j.revisions = 0
	if j.Accuracy == 0 || a.isFinal || a.best == nil && !r.Answer.IsConverged() {
		r.Reached = a.reached
		latest.output.Keep(*r)
		return true
	}
	if r.Bar.Total != 0 {
		r.Reached = (r.Bar.Total + r.Bar.Between) / r.Largest
	}
	a.stalls++
	if r.Reached < clearGain*a.reached || math.IsInf(r.Reached, 1) && r.Answer.T.Mesh.Range.Len() < erraticNodes {
		a.stalls = 0
	}
	if r.Answer.IsConverged() && !(r.Reached > a.reached) {
		a.best, a.reached = latest, r.Reached
	}
	if a.reached > j.Accuracy && a.stalls < mostStalls && r.Answer.IsConverged() && j.chooseFiner(latest) {
		return false
	}
	// A store keeps only the last pass, and synchronous GPI is run only on the final grid.
	if j.Recursion != nil || j.TablesInMemory == 0 && a.best != latest {
		j.choices, a.isFinal = a.best.choices, true
		return false
	}
	a.best.output.Keep(a.best.report)
	return true
}

// chooseFiner changes the choices so that they should reach the accuracy, or come well nearer. It reports whether it could.
func (j *job) chooseFiner(last *pass) (changed bool) {
	const (
		aim, noiseOneIn = 0.6, 3  // the part of the accuracy that is aimed at, and the part of that which the noise may have
		trustedNodes    = 1 << 16 // early orders are too unsure to give up on; past this size a hopeless one is believed
		mostGrowth      = 16      // of the nodes in one pass, though an axis may always double
		// The factor on each axis is at least the first. It backs off until the grid fits, but not to the last.
		leastFactor, backOff, uselessFactor = 1.25, 0.9, 1.1
	)
	bar, target := last.report.Bar, aim*j.Accuracy*last.report.Largest
	if denser := j.spec.Plant.WithDenserNoise(); bar.Noise > target/noiseOneIn && denser.HasNormalNoise() && denser.Validate() == nil {
		j.spec.Plant, changed = denser, true
	}
	order, needed := 2.0, 2.0
	if !math.IsNaN(bar.Order) {
		order = min(max(bar.Order, 1), 4)
	}
	if !math.IsInf(bar.Total, 1) {
		needed = math.Pow((bar.StateGrid+bar.ControlGrid+bar.Between)/target, 1/order)
	}
	if needed <= 1 && changed {
		return true
	}
	weights := axisWeights(last, order)
	finer := func(factor float64) *choices {
		c := j.choices
		c.spec = c.spec.Finer(factor, weights)
		return &c
	}
	if nodes, _ := j.spec.Nodes(); nodes > trustedNodes && !j.budget.fits(finer(needed/2)) {
		return changed
	}
	mostFactor := max(math.Pow(mostGrowth, 1/float64(max(len(weights), 2))), 2)
	for factor := min(max(needed, leastFactor), mostFactor); factor > uselessFactor; factor *= backOff {
		if c := finer(factor); j.budget.fits(c) {
			changed = changed || !slices.Equal(c.spec.Points, j.spec.Points)
			j.choices = *c
			break
		}
	}
	return changed
}

// axisWeights returns the factors on each axis's refinement that even out their parts of the error.
func axisWeights(last *pass, order float64) []float64 {
	const least = 0.6
	weights, total := slices.Repeat([]float64{1}, len(last.roughness)), floats.Sum(last.roughness)
	for d, size := range last.roughness {
		if total > 0 && last.report.Answer.T.Mesh.Box[d].IsEven() {
			weights[d] = max(math.Pow(size/total*float64(len(weights)), 1/order), least)
		}
	}
	return weights
}
