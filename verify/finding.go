package verify

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.org/costogo/grid"
)

// A Status is the outcome of a check.
type Status string

// The outcomes.
const (
	// Holds says that the claim is true wherever it was tested, up to rounding and the iteration's tolerance.
	Holds Status = "holds"
	// WithinGridError says that the claim is missed, but by no more than the grid can explain.
	WithinGridError Status = "within-grid-error"
	// Violated says that the claim is missed by more than that.
	Violated Status = "violated"
	// Undecided says that too little could be tested to tell.
	Undecided Status = "undecided"
	// NotApplicable says that the claim is not about this problem. The finding's Detail says why.
	NotApplicable Status = "not-applicable"
)

// A Finding is the outcome of one check.
type Finding struct {
	Name, Claim string
	Status      Status

	// Measure names a quantity that the claim keeps small or negative. Worst is its largest
	// value: among the violations, if there are any. It is NaN if nothing was measured.
	Measure string
	Worst   float64
	// Allowed is the most that the grid could explain there.
	Allowed float64
	// At is the state of Worst, Step its step of the horizon, and Iterate its iterate, if any.
	At      []float64
	Step    int
	Iterate *Index

	Detail string
	// Field maps the measure, for checks that are made node by node.
	Field *Field
}

// An Index names the iterate V_{I,J} of the run with the sequence N_i = Sweeps.
type Index struct {
	Sweeps []int
	I, J   int
}

func (x Index) String() string {
	return fmt.Sprintf("i = %d, j = %d, N = %s", x.I, x.J, sequenceText(x.Sweeps))
}

func sequenceText(sweeps []int) string {
	return strings.NewReplacer("[", "", "]", "", " ", ",", "-1", "inf").Replace(fmt.Sprint(sweeps))
}

// Findings are the outcomes of all checks on a problem or a table.
type Findings struct {
	Checks []Finding
	// Fit compares the table with the Riccati solution. It is nil where the DARE check does not apply.
	Fit   *Fit
	Notes []string
	// Undecided says that a claim could not be tested, or failed on a table that has no error bar.
	Undecided bool
}

// Passed reports whether no check was violated, and nothing is undecided.
func (f *Findings) Passed() bool { return len(f.Violated()) == 0 && !f.Undecided }

// Violated returns the names of the checks that were violated.
func (f *Findings) Violated() (names []string) {
	for _, c := range f.Checks {
		if c.Status == Violated {
			names = append(names, c.Name)
		}
	}
	return names
}

// Check returns the finding of that name, or nil.
func (f *Findings) Check(name string) *Finding {
	if i := slices.IndexFunc(f.Checks, func(c Finding) bool { return c.Name == name }); i >= 0 {
		return &f.Checks[i]
	}
	return nil
}

// A claimTest builds the finding for one claim from measurements, of which it keeps the worst.
type claimTest struct {
	Finding
	step    int    // of the measurements that are now coming in
	iterate *Index // likewise
}

func newClaimTest(name, claim, measure string) *claimTest {
	return &claimTest{Finding: Finding{Name: name, Claim: claim, Measure: measure, Status: NotApplicable, Worst: math.NaN(), Allowed: math.NaN()}}
}

// A measurement tests a claim at one point. The claim holds if excess ≤ tolerance, and is violated if excess >
// tolerance + gridError.
type measurement struct{ excess, tolerance, gridError float64 }

func (r measurement) status() Status {
	switch {
	case r.excess <= r.tolerance:
		return Holds
	case r.excess > r.tolerance+r.gridError:
		return Violated
	}
	return WithinGridError
}

func (s Status) severity() int {
	switch s {
	case Holds:
		return 1
	case WithinGridError:
		return 2
	case Violated:
		return 3
	}
	return 0
}

// keep records r if it is the worst so far, and reports whether it was. A NaN is ignored.
func (t *claimTest) keep(r measurement) bool {
	status := r.status()
	if math.IsNaN(r.excess) || cmp.Or(status.severity()-t.Status.severity(), cmp.Compare(r.excess, t.Worst)) <= 0 {
		return false
	}
	t.Status = status
	t.Worst = r.excess + 0
	t.Allowed = max(r.tolerance, 0) + r.gridError
	t.Step = t.step
	t.Iterate = t.iterate
	return true
}

// at counts a measurement at a state, and reports whether it is the worst so far.
func (t *claimTest) at(x []float64, r measurement) bool {
	worst := t.keep(r)
	if worst {
		t.At = x
	}
	return worst
}

// atNode counts a measurement at a node of g, which is the same grid in every call.
func (t *claimTest) atNode(g grid.Grid, node int, r measurement) {
	if t.Field == nil {
		t.Field = newField(g)
	}
	t.Field.raise(node, r.excess)
	if t.keep(r) {
		t.At = g.Node(node)
	}
}

// notef adds a sentence to the detail.
func (f *Finding) notef(format string, args ...any) {
	f.Detail = strings.TrimSpace(f.Detail + " " + fmt.Sprintf(format, args...))
}

// skip records why tests without a measurement do not apply. An earlier reason is kept.
func skip(reason string, tests ...*claimTest) {
	for _, t := range tests {
		if t.Status == NotApplicable && t.Detail == "" {
			t.Detail = reason
		}
	}
}

func (f *Findings) add(tests ...*claimTest) {
	for _, t := range tests {
		f.Checks = append(f.Checks, t.Finding)
	}
}

// sentence returns an error's text with a capital and a full stop.
func sentence(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}
