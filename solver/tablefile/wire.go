package tablefile

import (
	"example.org/costogo/grid"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
)

// These types fix the JSON of format 1, whatever the solver calls its fields. A field
// without a tag is stored under its name here: add to them, but rename none.

// details are what a solution holds besides its grids, tables and history.
type details struct {
	States      []state   `json:"states"`
	Controls    []control `json:"controls"`
	Noises      []noise   `json:"noises"`
	Maximize    bool      `json:"maximize"`
	Discount    float64   `json:"discount"`
	Equilibrium []float64 `json:"equilibrium"`
	Horizon     int       `json:"horizon"`
	Scheme      scheme    `json:"scheme"`
	Report      report    `json:"report"`
}

type state struct {
	Name     string
	Min, Max float64
	Points   int
	Log      bool
	Values   []float64
	Edge     grid.Edge
}

type control struct {
	Name     string
	Min, Max float64
	Points   int
	Log      bool
	Values   []float64
}

type noise struct {
	Name            string
	Values, Weights []float64
	Mean, SD        float64
	Points          int
}

type scheme struct {
	Interpolation interp.Method `json:"interpolation"`
	Refine        bool          `json:"refine"`
	Controls      [][]float64   `json:"controls"`
	Lattice       bool          `json:"lattice"`
	Exact         []bool        `json:"exact"`
	Beyond        beyond        `json:"beyond"`
}

type beyond struct {
	Centre        []float64 `json:"centre"`
	LeastCost     float64   `json:"least_cost"`
	LeastRestCost float64   `json:"least_rest_cost"`
	LeastTerminal float64   `json:"least_terminal"`
	Fatal         bool      `json:"fatal"`
}

type report struct {
	Converged         bool
	Residual, Largest float64
	Error             errorBar
	Start             *start
	History           *struct{} // always null: it has a group of its own
	Notes             []string
	Seconds           float64
}

type errorBar struct {
	Total, StateGrid, ControlGrid, Box, Noise, Iteration, Between, Order float64
	Advice                                                               string
}

type start struct {
	Searched, Holds bool
	Excess          float64
	At              []float64
	Share           float64
	Sweeps          int
	Candidates      int `json:",omitzero"`
}

// The conversions between structs stop compiling if the solver's fields change.

func newDetails(s *solver.Solution) details {
	p, c := &s.Problem, &s.Scheme
	return details{
		convert(p.States, func(x solver.State) state { return state(x) }),
		convert(p.Controls, func(u solver.Control) control { return control(u) }),
		convert(p.Noises, func(w solver.Noise) noise { return noise(w) }),
		p.Maximize, p.Discount, p.Equilibrium, p.Horizon,
		scheme{c.Interpolation, c.Refine, c.Controls, c.Lattice, c.Exact, beyond(c.Beyond)},
		report{s.Converged, s.Residual, s.Largest, errorBar(s.Error), (*start)(s.Start), nil, s.Notes, s.Seconds},
	}
}

// restore returns a solution that lacks its functions, grids, tables and history.
func (d *details) restore(name string) *solver.Solution {
	c, r := &d.Scheme, &d.Report
	return &solver.Solution{
		Problem: solver.Problem{
			Name: name, Maximize: d.Maximize, Discount: d.Discount, Equilibrium: d.Equilibrium, Horizon: d.Horizon,
			States:   convert(d.States, func(x state) solver.State { return solver.State(x) }),
			Controls: convert(d.Controls, func(u control) solver.Control { return solver.Control(u) }),
			Noises:   convert(d.Noises, func(w noise) solver.Noise { return solver.Noise(w) }),
		},
		Scheme: solver.Scheme{
			Interpolation: c.Interpolation, Refine: c.Refine, Controls: c.Controls, Lattice: c.Lattice, Exact: c.Exact, Beyond: solver.Beyond(c.Beyond),
		},
		Report: solver.Report{
			Converged: r.Converged, Residual: r.Residual, Largest: r.Largest, Error: solver.ErrorBar(r.Error),
			Start: (*solver.Start)(r.Start), Notes: r.Notes, Seconds: r.Seconds,
		},
	}
}

func convert[From, To state | control | noise | solver.State | solver.Control | solver.Noise](list []From, f func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, f(item))
	}
	return converted
}

// settings are the part of [solver.Settings] that is kept.
type settings struct {
	Interpolation interp.Method `json:"interpolation"`
	Refine        bool          `json:"refine"`
	Points        int           `json:"points,omitzero"`
	Accuracy      float64       `json:"accuracy,omitzero"`
	Synchronous   bool          `json:"synchronous,omitzero"`
	Sweeps        []int         `json:"sweeps,omitzero"`
	Tolerance     float64       `json:"tolerance,omitzero"`
	MaxIterations int           `json:"max_iterations,omitzero"`
}

func newSettings(s solver.Settings) settings {
	return settings{s.Interpolation, s.Refine, s.Points, s.Accuracy, s.Synchronous, s.Sweeps, s.Tolerance, s.MaxIterations}
}

func (s *settings) restore() solver.Settings {
	return solver.Settings{
		Interpolation: s.Interpolation, Refine: s.Refine, Points: s.Points, Accuracy: s.Accuracy,
		Synchronous: s.Synchronous, Sweeps: s.Sweeps, Tolerance: s.Tolerance, MaxIterations: s.MaxIterations,
	}
}
