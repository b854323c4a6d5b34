package bellman

import (
	"context"
	"sync"

	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// workspaces keeps, between calls, sets of workspaces with one for each member of a pool. It affects no result.
type workspaces struct {
	sync.Mutex
	idle [][]*Workspace
}

// borrow returns the function that gives each member of the pool its workspace, and the one that gives them all back.
func (T *Operator) borrow() (workspace func(member int) *Workspace, giveBack func()) {
	kept := T.workspaces
	kept.Lock()
	defer kept.Unlock()
	var set []*Workspace
	if last := len(kept.idle) - 1; last >= 0 {
		set, kept.idle = kept.idle[last], kept.idle[:last]
	}
	set = append(set, make([]*Workspace, max(T.Pool.Size()-len(set), 0))...)
	workspace = func(member int) *Workspace {
		if set[member] == nil {
			set[member] = T.newWorkspace()
		}
		set[member].T = T
		return set[member]
	}
	return workspace, func() {
		kept.Lock()
		defer kept.Unlock()
		kept.idle = append(kept.idle, set)
	}
}

// Release drops the large buffers that the operator keeps between calls, and its views of a sweeper's cache.
func (T *Operator) Release() {
	T.workspaces.Lock()
	defer T.workspaces.Unlock()
	for _, set := range T.workspaces.idle {
		for _, w := range set {
			if w != nil {
				w.refiner, w.Cost, w.Weight = nil, nil, nil
				clear(w.cached)
			}
		}
	}
}

// forTasks runs tasks in parallel. Of their errors it returns that of the first task, so that the number of threads does not matter.
func (T *Operator) forTasks(ctx context.Context, tasks int, task func(w *Workspace, i int)) error {
	var first struct {
		sync.Mutex
		task int
		err  error
	}
	workspace, giveBack := T.borrow()
	defer giveBack()
	T.Pool.For(tasks, func(member, i int) {
		if ctx.Err() != nil {
			return
		}
		w := workspace(member)
		w.err = nil
		task(w, i)
		if w.err != nil {
			first.Lock()
			defer first.Unlock()
			if first.err == nil || i < first.task {
				first.task, first.err = i, w.err
			}
		}
	})
	if first.err != nil {
		return first.err
	}
	return ctx.Err()
}

// A Task works on a begun batch: the items from first to before end. Batches begin at multiples
// of 64, so those of consecutive nodes share no word of a [grid.Set] that is grown beforehand.
type Task func(w *Workspace, first, end int)

func (T *Operator) forBatches(ctx context.Context, count int, begin, task Task) error {
	return T.forTasks(ctx, (count+vec.Batch-1)/vec.Batch, func(w *Workspace, b int) {
		first, end := b*vec.Batch, min((b+1)*vec.Batch, count)
		begin(w, first, end)
		task(w, first, end)
	})
}

// ForNodes runs a task on all stored nodes.
func (T *Operator) ForNodes(ctx context.Context, task Task) error {
	return T.ForNodesOf(ctx, T.Layout, task)
}

// ForNodesOf runs a task on the stored nodes of any layout.
func (T *Operator) ForNodesOf(ctx context.Context, l *stencil.Layout, task Task) error {
	return T.forBatches(ctx, l.Len(), func(w *Workspace, first, end int) {
		w.beginNodes(l, end-first, func(lane int) uint32 { return uint32(first + lane) })
	}, task)
}

// ForListed runs a task on some stored nodes.
func (T *Operator) ForListed(ctx context.Context, nodes []uint32, task Task) error {
	return T.forBatches(ctx, len(nodes), func(w *Workspace, first, end int) {
		w.beginNodes(T.Layout, end-first, func(lane int) uint32 { return nodes[first+lane] })
	}, task)
}

// ForStates runs a task on any states.
func (T *Operator) ForStates(ctx context.Context, states [][]float64, task Task) error {
	return T.forBatches(ctx, len(states), func(w *Workspace, first, end int) {
		w.begin(end - first)
		vec.ToColumns(w.X, states[first:end])
	}, task)
}
