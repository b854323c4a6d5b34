package main

import (
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
	"example.org/costogo/solver/problemfile"
	"example.org/costogo/solver/tablefile"
	"example.org/costogo/verify"
	"example.org/costogo/verify/candidate"
	"example.org/costogo/verify/neural"
)

func errorOf[T any](_ T, err error) error { return err }

// This test is here since only the command imports every public package.
func TestMisuseOfTheGoAPIIsAnErrorAndNoPanic(t *testing.T) {
	file, err := problemfile.Parse("a", []byte(`cost = "x^2 + y^2 + u^2"
state = [{ name = "x", range = [-1, 1], points = 5, next = "y/2" }, { name = "y", range = [-1, 1], points = 5, next = "u" }]
control = [{ name = "u" }]`), nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, p, path := t.Context(), file.Problem, filepath.Join(t.TempDir(), "a.h5")
	s, err := solver.Solve(ctx, p, solver.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	csv := writeFile(t, filepath.Join(t.TempDir(), "a.csv"), "x,y,value\n0,0,0\n")
	good, ragged, ones := [][]float64{{0, 0}, {0, 0}}, [][]float64{{0, 0}, {0}}, [][]float64{{0}, {0}}
	zero := verify.Functions(func([]float64) float64 { return 0 }, nil)
	compare := func(c verify.Candidate) error { return errorOf(verify.Compare(ctx, s, c, verify.Grading{})) }
	one := mat.NewDense(1, 1, []float64{1})

	calls := map[string]func() error{
		"Eval, ragged":      func() error { return errorOf(s.Eval(0, ragged)) },
		"Values, a nil row": func() error { return errorOf(s.Values(0, [][]float64{nil})) },
		"Lookahead, ragged": func() error { _, _, err := s.Lookahead(0, ragged); return err },
		"Q, ragged":         func() error { return errorOf(s.Q(0, ragged, ones)) },
		"Q, few controls":   func() error { return errorOf(s.Q(0, good, ones[:1])) },
		"Q, wide controls":  func() error { return errorOf(s.Q(0, good, good)) },
		"Step, ragged":      func() error { return errorOf(s.Step(0, ragged, ones, nil)) },
		"Step, no controls": func() error { return errorOf(s.Step(0, good, nil, nil)) },
		"Table, no step":    func() error { return errorOf(s.Table(-1)) },
		"Read, no window":   func() error { return errorOf(s.Tables.Read(0, grid.Window{})) },
		"Scan, no visitor":  func() error { return s.Scan(0, s.Range, nil) },
		"Simulate, ragged":  func() error { return errorOf(verify.Simulate(ctx, s, ragged, verify.Simulation{})) },
		"Simulate, steps":   func() error { return errorOf(verify.Simulate(ctx, s, good, verify.Simulation{StartSteps: []int{0}})) },
		"Simulate, wide law": func() error {
			return errorOf(verify.Simulate(ctx, s, good, verify.Simulation{Law: func(int, [][]float64) ([][]float64, error) { return ragged, nil }}))
		},
		"Compare, ragged": func() error {
			return compare(verify.Candidate{Listed: &verify.Answers{States: ragged, Values: []float64{0, 0}}})
		},
		"Compare, few values": func() error {
			return compare(verify.Candidate{Listed: &verify.Answers{States: good, Values: []float64{0}}})
		},
		"Compare, no rows":   func() error { return compare(verify.Candidate{List: &verify.List{Len: 20}}) },
		"Compare, nil actor": func() error { return compare(verify.Functions(nil, func([]float64) []float64 { return nil })) },
		"Theorems, nil check": func() error {
			return errorOf(verify.Theorems(ctx, p, solver.Settings{}, verify.Study{Checks: []verify.Check{{Name: "mine"}}}))
		},
		"DARE, no matrices": func() error { return errorOf(verify.DARE(verify.Linear{})) },
		"DARE, wrong shapes": func() error {
			return errorOf(verify.DARE(verify.Linear{A: mat.NewDense(2, 2, nil), B: one, Q: one, R: one}))
		},
		"Cheapest, none":     func() error { return errorOf(verify.Cheapest(verify.Linear{})) },
		"Linearize, nil":     func() error { return errorOf(verify.Linearize(nil)) },
		"interp, few values": func() error { return errorOf(interp.New(s.Box, []float64{0}, interp.Cubic)) },
		"interp, no grid":    func() error { return errorOf(interp.New(nil, []float64{0}, interp.Cubic)) },
		"interp, empty axis": func() error { return errorOf(interp.New(grid.Grid{{}}, nil, interp.Cubic)) },
		"WriteCSV, ragged":   func() error { return candidate.WriteCSV(io.Discard, []string{"x", "y"}, ragged) },
		"WriteCSV, nil":      func() error { return candidate.WriteCSV(nil, []string{"x", "y"}, good) },
		"ReadStates, none":   func() error { return errorOf(candidate.ReadStates(csv, nil)) },
		"ReadPoints, nil":    func() error { _, _, err := candidate.ReadPoints(csv, nil, false); return err },
		"Inputs, nil":        func() error { return errorOf(candidate.Inputs(nil, nil)) },
		"Start, no command":  func() error { return errorOf(candidate.Start(ctx, nil, s, candidate.Options{})) },
		"Load, nil reader":   func() error { return errorOf(neural.Load(nil, &p)) },
		"Load, nil problem":  func() error { return errorOf(neural.Load(strings.NewReader("{}"), nil)) },
	}
	for name, bad := range map[string]*solver.Solution{"nil": nil, "empty": {}, "no tables": {Problem: p, Box: s.Box, Range: s.Range}} {
		calls["At, "+name] = func() error { return errorOf(bad.At(0, 0)) }
		calls["Table, "+name] = func() error { return errorOf(bad.Table(0)) }
		calls["Lookahead, "+name] = func() error { _, _, err := bad.Lookahead(0, good); return err }
		calls["Q, "+name] = func() error { return errorOf(bad.Q(0, good, ones)) }
		calls["Save, "+name] = func() error { return tablefile.Save(path, bad, tablefile.Origin{}) }
		calls["Audit, "+name] = func() error { return errorOf(verify.Audit(ctx, bad)) }
		calls["Simulate, "+name] = func() error { return errorOf(verify.Simulate(ctx, bad, good, verify.Simulation{})) }
		calls["Compare, "+name] = func() error { return errorOf(verify.Compare(ctx, bad, zero, verify.Grading{})) }
		calls["TableCandidate, "+name] = func() error { return errorOf(verify.TableCandidate(bad, 0)) }
		if bad != nil {
			calls["WarmStart, "+name] = func() error { return errorOf(solver.Solve(ctx, p, solver.Settings{WarmStart: bad})) }
		}
		if bad == nil || bad.Box == nil { // these need the grid alone
			calls["Step, "+name] = func() error { return errorOf(bad.Step(0, good, ones, nil)) }
			calls["Points, "+name] = func() error { return errorOf(verify.Points(bad, nil, 0, 0)) }
			calls["Open, "+name] = func() error { return errorOf(candidate.Open(csv, bad, candidate.Options{})) }
		}
	}
	for name, spoil := range map[string]func(*solver.Problem, *solver.Settings){
		"nil cost": func(p *solver.Problem, _ *solver.Settings) { p.Cost = solver.Func(nil) },
		"nil next": func(p *solver.Problem, _ *solver.Settings) { p.Next = solver.VectorFunc(nil) },
		"scalar next": func(p *solver.Problem, _ *solver.Settings) {
			p.Next = solver.Func(func(*solver.Point) float64 { return 0 })
		},
		"nil goal":          func(p *solver.Problem, _ *solver.Settings) { p.Goal = solver.Func(nil) },
		"nil constraint":    func(p *solver.Problem, _ *solver.Settings) { p.Constraints = []solver.Function{nil} },
		"short equilibrium": func(p *solver.Problem, _ *solver.Settings) { p.Equilibrium = []float64{0} },
		"nil start":         func(_ *solver.Problem, s *solver.Settings) { s.StartValue = solver.Func(nil) },
		"nil start policy":  func(_ *solver.Problem, s *solver.Settings) { s.StartPolicy = solver.VectorFunc(nil) },
	} {
		bad, settings := p, solver.Settings{}
		spoil(&bad, &settings)
		calls["Solve, "+name] = func() error { return errorOf(solver.Solve(ctx, bad, settings)) }
		calls["Theorems, "+name] = func() error { return errorOf(verify.Theorems(ctx, bad, settings, verify.Study{})) }
		calls["Train, "+name] = func() error {
			return errorOf(neural.Train(ctx, bad, neural.Settings{StartValue: settings.StartValue, StartPolicy: settings.StartPolicy}))
		}
		if !strings.Contains(name, "start") {
			calls["Linearize, "+name] = func() error { return errorOf(verify.Linearize(&bad)) }
		}
	}
	for name, call := range calls {
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s: panic: %v", name, cause)
				}
			}()
			if call() == nil {
				t.Errorf("%s: no error", name)
			}
		}()
	}

	// What returns no error gives NaN.
	table, err := interp.New(s.Box, make([]float64, s.Box.Len()), interp.Multilinear)
	if err != nil || !math.IsNaN(table.At(0)) || !math.IsNaN(table.AtEach(ragged)[1]) {
		t.Errorf("a short state has a value: %v", err)
	}
}
