package verify

import (
	"fmt"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/backup"
	"example.org/costogo/solver"
)

// With no discount, a small regret at every state does not make a law good: Q credits it with V at the
// successor, which it collects only if the run ends. A listed law cannot be run, but it can be followed
// wherever it stays where it is, or lands on nodes at which it is listed. That finds the runs that never end.

// A lawGraph holds the listed states from which no draw ends the run or leaves the nodes, with their successors.
type lawGraph struct {
	edges []edge
	nodes grid.Set // at which the edges begin

	idle      int // states between the nodes that the law never leaves,
	firstIdle []float64
}

type edge struct{ from, to uint32 }

// followListed adds the states of a batch, under allowed controls, to the graph.
func (g *grader) followListed(b *batch, controls [][]float64) error {
	s, graph := g.table, &g.graph
	if p := &s.Problem; g.candidate.Law != nil || p.Gamma() < 1 || p.Horizon > 0 {
		return nil
	}
	ends, moves, successors := make([]bool, len(b.States)), make([]bool, len(b.States)), make([][]uint32, len(b.States))
	offNodes := make([]bool, len(b.States))
	err := backup.Successors(s, 0, b.States, controls, func(transitions []solver.Transition, _ float64) error {
		for i, t := range transitions {
			ends[i] = ends[i] || t.Done || !t.Feasible || g.isOver(b.States[i], b.truth[i], t.Cost)
			moves[i] = moves[i] || !slices.Equal(t.Next, b.States[i])
			if ends[i] || offNodes[i] {
				continue
			}
			node, isNode := nodeAt(s.Box, t.Next)
			if offNodes[i] = !isNode; isNode {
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
			if graph.idle++; graph.idle == 1 {
				graph.firstIdle = slices.Clone(x)
			}
		}
	}
	return err
}

// isOver reports whether a run may stay at x for ever and lose nothing: it is at rest, or pays nothing where the value is 0.
func (g *grader) isOver(x []float64, e solver.Estimate, cost float64) bool {
	p := &g.table.Problem
	return p.IsRegulator() && distanceFromRest(p, x) <= RestRadius || cost == 0 && math.Abs(e.Value) <= negligible*g.result.Scale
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

// endless returns the nodes from which every path stays in the graph.
func (graph *lawGraph) endless() grid.Set {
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

// scoreListed gives a listed law a share stabilised, if some of its runs are known never to end.
func (g *grader) scoreListed() {
	endless := g.graph.endless()
	count, first := g.graph.idle+endless.Count(), g.graph.firstIdle
	if node, found := endless.Min(); found {
		first = g.table.Box.Node(int(node))
	}
	if count == 0 {
		return
	}
	most := 1 - float64(count)/float64(g.result.States) // of the others nothing is known
	g.stabilised = &Score{Measure: Stabilised, Value: most, High: most, At: first, States: g.result.States}
	g.result.Notes = append(g.result.Notes, fmt.Sprintf("From %d of the listed states the listed controls go round for ever, and never end the run.", count))
}
