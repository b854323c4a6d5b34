package problemfile

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/formula/cpu"
)

// readPlant reads the next state and the cost of a step.
func (r *reader) readPlant() {
	var next []formula.Expr
	if r.Linear != nil {
		next = r.linearPlant()
	} else {
		r.readCost()
		next = r.readDynamics()
	}
	outputs := make([]formula.Output, len(next))
	for i, s := range r.Problem.States {
		key := "next"
		if rate := r.states[i].get("rate"); rate != nil {
			key, r.keys[fmt.Sprintf("state.%d.next", i)] = "the integrated rate", rate
		}
		outputs[i] = formula.Output{Name: key + " of " + s.Name, Expr: next[i]}
	}
	r.Problem.Next = cpu.New(r.graph.Compile(outputs...))
}

func (r *reader) readCost() {
	cost, reward := r.root.get("cost"), r.root.get("reward")
	cost.excludes("keep one of them; a reward is a cost with the other sign", reward)
	e := cmp.Or(cost, reward)
	if e == nil {
		r.checkDefinitions(r.root.get("define"))
		r.source.failf(span{}, `there is no cost: add cost = "…" or reward = "…" above the first header in brackets`)
	}
	r.Problem.Cost, r.Problem.Maximize, r.keys["cost"] = r.compile(e.key, r.term(e, formula.Number).Expr), reward != nil, e
}

// readDynamics returns the next value of each state. While the rates are
// integrated, the states that have none are held, as the control is.
func (r *reader) readDynamics() []formula.Expr {
	next, rates := make([]formula.Expr, len(r.states)), make([]formula.Expr, len(r.states))
	var continuous *entry
	for i, e := range r.states {
		if rate := e.get("rate"); rate != nil {
			e.get("next").excludes("give the next value of the state or its derivative, and not both", rate)
			rates[i], continuous = r.term(rate, formula.Number).Expr, rate
		} else {
			next[i] = r.term(e.need("next", `"…", or rate = "…" for its derivative`), formula.Number).Expr
			rates[i] = r.graph.Const(0)
		}
	}
	time := r.root.get("time").table(timeKeys...)
	switch {
	case continuous == nil && time == nil:
		return next
	case continuous == nil:
		time.failf("[time] has no effect, since no state has a rate: leave it out, or write rate in place of next")
	case time == nil:
		continuous.failKeyf("a rate needs the length of a step: add [time] with step = 0.1")
	}
	for i, x := range r.integrate(rates, r.positive(time.need("step", "0.1")), time.get("method").choice("rk4", "euler")) {
		if r.states[i].get("rate") != nil {
			next[i] = x
		}
	}
	return next
}

// integrate returns the state after one step of length h along the rates.
func (r *reader) integrate(rates []formula.Expr, h float64, method string) []formula.Expr {
	g := r.graph
	advance := func(h float64, slopes []formula.Expr) []formula.Expr {
		x := make([]formula.Expr, len(slopes))
		for i, slope := range slopes {
			x[i] = g.Add(g.Input(i), g.Mul(g.Const(h), slope))
		}
		return x
	}
	if method == "euler" {
		return advance(h, rates)
	}
	k1 := rates
	k2 := g.Substitute(rates, advance(h/2, k1))
	k3 := g.Substitute(rates, advance(h/2, k2))
	k4 := g.Substitute(rates, advance(h, k3))
	total := slices.Clone(k1)
	for i := range total {
		total[i] = g.Add(g.Add(k1[i], k4[i]), g.Mul(g.Const(2), g.Add(k2[i], k3[i])))
	}
	if err := g.CheckSize(); err != nil {
		r.root.get("time").failf("with the four stages of rk4, %v", err)
	}
	return advance(h/6, total)
}
