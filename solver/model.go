package solver

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
)

// sign turns the problem's costs or rewards into costs to minimise, and back.
func (p *Problem) sign() float64 {
	if p.Maximize {
		return -1
	}
	return 1
}

// inputs returns the number of inputs before the step number.
func (p *Problem) inputs() int { return len(p.States) + len(p.Controls) + len(p.Noises) }

// name returns the name of an input, which Go callers may have left out.
func (p *Problem) name(input int) string {
	var given, kind string
	switch n, m := len(p.States), len(p.Controls); {
	case input < n:
		given, kind = p.States[input].Name, "x"
	case input < n+m:
		input -= n
		given, kind = p.Controls[input].Name, "u"
	case input < p.inputs():
		input -= n + m
		given, kind = p.Noises[input].Name, "w"
	default:
		return "k"
	}
	if given == "" {
		return fmt.Sprint(kind, input+1)
	}
	return given
}

// describe writes the first inputs as "x = 1, u = 2".
func (p *Problem) describe(in []float64) string {
	var parts []string
	for i, x := range in {
		if i < p.inputs() || p.Horizon > 0 {
			parts = append(parts, fmt.Sprintf("%s = %.6g", p.name(i), x))
		}
	}
	return strings.Join(parts, ", ")
}

// span returns the range in which answers are wanted.
func (s State) span() (lo, hi float64) {
	if s.Values != nil && s.Edge != grid.Wrap {
		return s.Values[0], s.Values[len(s.Values)-1]
	}
	return s.Min, s.Max
}

func (s State) width() float64 {
	lo, hi := s.span()
	return hi - lo
}

// inRange reports whether answers are wanted at x.
func (p *Problem) inRange(x []float64) bool {
	for d, s := range p.States {
		lo, hi := s.span()
		if slack := 1e-12 * (hi - lo); s.Edge != grid.Wrap && (x[d] < lo-slack || x[d] > hi+slack) {
			return false
		}
	}
	return true
}

// limits returns the least and the greatest value that the control may take.
func (c Control) limits() (lo, hi float64) {
	switch {
	case c.Values != nil:
		return slices.Min(c.Values), slices.Max(c.Values)
	case c.Min == 0 && c.Max == 0:
		return math.Inf(-1), math.Inf(1)
	}
	return c.Min, c.Max
}

func (c Control) isContinuous() bool { return c.Values == nil }
func (c Control) isUnbounded() bool  { return !allFinite(c.limits()) }

// nearest returns the allowed value that is nearest to u.
func (c Control) nearest(u float64) float64 {
	if c.isContinuous() {
		lo, hi := c.limits()
		return min(max(u, lo), hi)
	}
	best := c.Values[0]
	for _, v := range c.Values {
		if math.Abs(v-u) < math.Abs(best-u) {
			best = v
		}
	}
	return best
}

// allows reports whether u is allowed, to within rounding.
func (c Control) allows(u float64) bool {
	near := c.nearest(u)
	return math.Abs(near-u) <= 1e-12*(1+math.Abs(near))
}

// rest returns a value for each input: the equilibrium, with its controls moved
// onto allowed ones, and the mean of each noise.
func (p *Problem) rest() []float64 {
	rest := make([]float64, len(p.States)+len(p.Controls), p.inputs())
	copy(rest, p.Equilibrium)
	for j, c := range p.Controls {
		rest[len(p.States)+j] = c.nearest(rest[len(p.States)+j])
	}
	for _, w := range p.Noises {
		rest = append(rest, w.mean())
	}
	return rest
}

func (p *Problem) hasEdge(edge grid.Edge) bool {
	return slices.ContainsFunc(p.States, func(s State) bool { return s.Edge == edge })
}

// isConstrained reports whether the problem itself forbids some steps.
func (p *Problem) isConstrained() bool {
	return len(p.Constraints)+len(p.TerminalConstraints) > 0 || p.hasEdge(grid.Wall)
}

// checkEquilibrium makes sure that the sum of a regulator's costs can end.
func (p *Problem) checkEquilibrium() error {
	const fix = "add a discount, a goal or a horizon, or set equilibrium to a rest point that costs nothing"
	n, rest := len(p.States), p.rest()
	x, u := rest[:n], rest[n:n+len(p.Controls)]
	at := "the equilibrium " + p.describe(rest[:n+len(u)])
	for j, c := range p.Controls {
		if p.Equilibrium != nil && !c.allows(p.Equilibrium[n+j]) {
			return problemErrorf("equilibrium", "the equilibrium has %s = %g, which that control cannot take", p.name(n+j), p.Equilibrium[n+j])
		}
	}
	nearby := make([]float64, n)
	for d, s := range p.States {
		if lo, hi := s.span(); (s.Edge == grid.Clamp || s.Edge == grid.Wall) && (x[d] < lo || x[d] > hi) {
			return problemErrorf("equilibrium", "%s lies outside the range of %s, so costs never stop: %s", at, p.name(d), fix)
		}
		nearby[d] = x[d] + s.width()/16
	}
	draws, _ := p.Draws()
	for _, w := range draws {
		points := []Point{{X: x, U: u, W: w}, {X: nearby, U: u, W: w}}
		costs := p.Apply(p.Cost, 1, points)
		if cost := costs[0][0]; cost != 0 && !(math.Abs(cost) <= 1e-12*math.Abs(costs[1][0])) {
			return problemErrorf("cost", "a step at %s is charged %g, so the sum never ends: %s", at, cost, fix)
		}
		for d, y := range p.Apply(p.Next, n, points[:1])[0] {
			s, drift := p.States[d], y-x[d]
			switch lo, hi := s.span(); s.Edge {
			case grid.Wrap:
				drift = math.Remainder(drift, hi-lo)
			case grid.Clamp:
				drift = min(max(y, lo), hi) - x[d]
			case grid.Open, grid.Wall:
			}
			if !(math.Abs(drift) <= 1e-9*s.width()) {
				return problemErrorf("equilibrium", "the plant does not rest at %s, where %s moves to %.10g, so costs never stop: %s", at, p.name(d), y, fix)
			}
		}
		for _, c := range p.Constraints {
			if !(p.Apply(c, 1, points[:1])[0][0] <= 0) {
				return problemErrorf("constraints", "%s breaks a constraint, so costs never stop: %s", at, fix)
			}
		}
	}
	return nil
}

// Apply evaluates f, a function of the problem's inputs with that many outputs, at each point.
// A nil U or W stands for zeros. It returns a row of outputs for each point.
// An input that a point lacks is NaN, and so is an output that f lacks.
func (p *Problem) Apply(f Function, outputs int, points []Point) [][]float64 {
	rows := newRows(len(points), max(outputs, 0))
	for _, row := range rows {
		fill(row, math.NaN())
	}
	if isNil(f) || outputs <= 0 {
		return rows
	}
	evaluate, in := f.Bind(p.Shape(outputs)), columns(p.inputs())
	in = append(in, vec.Uniform(0))
	for start := 0; start < len(points); {
		end := start + 1
		for end < min(len(points), start+vec.Batch) && points[end].K == points[start].K {
			end++
		}
		n := vec.Pad(end - start)
		resize(in[:p.inputs()], n)
		vec.Fill(in[p.inputs()], float64(points[start].K))
		for i := range n {
			point, first := &points[min(start+i, end-1)], 0
			for part, given := range [][]float64{point.X, point.U, point.W} {
				count := [...]int{len(p.States), len(p.Controls), len(p.Noises)}[part]
				for j := range count {
					switch {
					case j < len(given):
						in[first+j][i] = given[j]
					case given == nil && part > 0:
						in[first+j][i] = 0
					default:
						in[first+j][i] = math.NaN()
					}
				}
				first += count
			}
		}
		results := evaluate(in, AllInputs, n)
		toRows(rows[start:end], results[:min(len(results), outputs)])
		start = end
	}
	return rows
}

func newRows(count, width int) [][]float64 {
	all, rows := make([]float64, count*width), make([][]float64, count)
	for i := range rows {
		rows[i] = all[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

func toRows(rows, columns [][]float64) {
	for j, column := range columns {
		for i, row := range rows {
			row[j] = column[i]
		}
	}
}

// toColumns repeats the last row to fill the columns.
func toColumns(columns, rows [][]float64) {
	for j, column := range columns {
		for i := range column {
			column[i] = rows[min(i, len(rows)-1)][j]
		}
	}
}
