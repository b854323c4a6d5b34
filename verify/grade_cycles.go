package verify

import (
	"fmt"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// With no discount, a small regret at every state does not make a law good: Q assumes the cost V from the successor
// on, which is attained only if the run terminates (the law is proper). A listed law cannot be simulated, but its
// transitions are known where the state stays fixed or moves to another listed node. Closed sets of that graph are
// runs that never end.

// A lawGraph holds the listed states whose successors are all non-terminal nodes, with those successors.
type lawGraph struct {
	edges []edge
	nodes grid.Set // at which the edges begin

	fixedPoints     int // fixed points of the closed loop that are not nodes
	firstFixedPoint []float64
}

type edge struct{ from, to uint32 }

// followListed adds the states of a batch, under allowed controls, to the graph.
func (g *grader) followListed(b *batch, controls [][]float64) error {
	s, graph := g.table, &g.graph
	if p := &s.Problem; g.candidate.Law != nil || p.Gamma() < 1 || p.Horizon > 0 {
		return nil
	}
	ends := make([]bool, len(b.States))
	moves := make([]bool, len(b.States))
	successors := make([][]uint32, len(b.States))
	offNodes := make([]bool, len(b.States))
	err := forDraws(s, 0, b.States, controls, func(transitions []solver.Transition, _ float64) error {
		for i, t := range transitions {
			ends[i] = ends[i] || t.Done || !t.Feasible || g.isCostFree(b.States[i], b.reference[i], t.Cost)
			moves[i] = moves[i] || !slices.Equal(t.Next, b.States[i])
			if ends[i] || offNodes[i] {
				continue
			}
			node, isNode := nodeAt(s.Box, t.Next)
			offNodes[i] = !isNode
			if isNode {
				successors[i] = append(successors[i], node)
			}
		}
		return nil
	})
	for i, x := range b.States {
		if ends[i] || offNodes[i] && moves[i] {
			continue
		}
		if from, isNode := nodeAt(s.Box, x); isNode {
			graph.nodes.Set(from)
			for _, to := range successors[i] {
				graph.edges = append(graph.edges, edge{from, to})
			}
		} else if !moves[i] {
			graph.fixedPoints++
			if graph.fixedPoints == 1 {
				graph.firstFixedPoint = slices.Clone(x)
			}
		}
	}
	return err
}

// isCostFree reports whether a run may stay at x for ever at no loss: x is within [RestRadius], or its cost and value
// are 0.
func (g *grader) isCostFree(x []float64, e solver.Estimate, cost float64) bool {
	p := &g.table.Problem
	return p.IsRegulator() && distanceFromEquilibrium(p, x) <= RestRadius || cost == 0 && math.Abs(e.Value) <= negligible*g.result.Scale
}

// nodeAt returns the number of the node at x, if there is one.
func nodeAt(g grid.Grid, x []float64) (node uint32, isNode bool) {
	for d, axis := range g {
		position := axis.Position(x[d])
		if position != math.Floor(position) || position < 0 || position > float64(axis.Cells()) {
			return 0, false
		}
		node = node*uint32(axis.Len()) + uint32(int(position)%axis.Len())
	}
	return node, true
}

// closedSet returns the nodes from which every path stays in the graph.
func (graph *lawGraph) closedSet() grid.Set {
	slices.SortFunc(graph.edges, func(a, b edge) int { return int(a.to) - int(b.to) })
	var leaving []uint32 // nodes from which some path leaves, and whose predecessors are yet to be seen
	for i, e := range graph.edges {
		if !graph.nodes.Contains(e.to) && (i == 0 || e.to != graph.edges[i-1].to) {
			leaving = append(leaving, e.to)
		}
	}
	for len(leaving) > 0 {
		node := leaving[len(leaving)-1]
		leaving = leaving[:len(leaving)-1]
		first, _ := slices.BinarySearchFunc(graph.edges, node, func(e edge, to uint32) int { return int(e.to) - int(to) })
		for _, e := range graph.edges[first:] {
			if e.to != node {
				break
			}
			if graph.nodes.Contains(e.from) {
				graph.nodes.Remove(e.from)
				leaving = append(leaving, e.from)
			}
		}
	}
	return graph.nodes
}

// scoreListed bounds the fraction stabilised by a listed law, if some of its runs are known never to end.
func (g *grader) scoreListed() {
	closedSet := g.graph.closedSet()
	count := g.graph.fixedPoints + closedSet.Count()
	first := g.graph.firstFixedPoint
	if node, found := closedSet.Min(); found {
		first = g.table.Box.Node(int(node))
	}
	if count == 0 {
		return
	}
	upper := 1 - float64(count)/float64(g.result.States) // an upper bound, since the other runs are unknown
	g.stabilised = &Score{Measure: Stabilised, Value: upper, High: upper, At: first, States: g.result.States}
	g.result.Notes = append(g.result.Notes, fmt.Sprintf("From %d of the listed states the listed controls cycle for ever, so the run never ends.", count))
}
