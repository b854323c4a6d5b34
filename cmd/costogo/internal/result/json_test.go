package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

func TestJSONHasNullForWhatIsNotFinite(t *testing.T) {
	var out strings.Builder
	if err := WriteJSON(&out, map[string][]float64{"x": {0.1, math.Inf(1), math.Inf(-1), math.NaN()}}); err != nil {
		t.Fatal(err)
	}
	if want := `{"x": [0.1, null, null, null]}` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

// decode parses the JSON that write produces.
func decode[T any](t *testing.T, write func(io.Writer) error) (v T) {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &v); err != nil {
		t.Fatalf("%v in %s", err, &out)
	}
	return v
}

func TestEvalHasTheKeysInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	sentence := regexp.MustCompile(`(?s)JSON is a list with (.*?) for each state`).FindSubmatch(manual)
	if sentence == nil {
		t.Fatal("the manual no longer lists the keys of eval")
	}
	for horizon, extra := range map[int][]string{0: nil, 3: {"k"}} {
		want := extra
		for _, key := range regexp.MustCompile("`(\\w+)`").FindAllSubmatch(sentence[1], -1) {
			want = append(want, string(key[1]))
		}
		slices.Sort(want)
		s := &solver.Solution{Problem: solver.Problem{Horizon: horizon}}
		rows := decode[[]map[string]any](t, func(out io.Writer) error {
			return WriteAnswersJSON(out, s, slices.Values([]Answer{{State: []float64{1}}}))
		})
		if got := slices.Sorted(maps.Keys(rows[0])); !slices.Equal(got, want) {
			t.Errorf("horizon %d: the keys are %q, want %q", horizon, got, want)
		}
	}
}

func TestARunSplitsItsPathIntoStatesControlsAndCosts(t *testing.T) {
	run := &Run{
		Rollout: verify.Rollout{Start: []float64{1, 2}, Final: []float64{9, 10}, Steps: 2},
		Problem: &solver.Problem{States: make([]solver.State, 2), Controls: make([]solver.Control, 1)},
		Path:    []float64{1, 2, 3, 4, 5, 6, 7, 8},
	}
	for hasPath, want := range map[bool]string{true: "[[1 2] [5 6] [9 10]] [[3] [7]] [4 8]", false: "[] [] []"} {
		run.HasPath = hasPath
		keys := decode[map[string]any](t, run.WriteJSON)
		if got := fmt.Sprint(keys["states"], keys["controls"], keys["costs"]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnlimitedSweepsAreNull(t *testing.T) {
	findings := &verify.Findings{Checks: []verify.Finding{{Iterate: &verify.Index{Sweeps: []int{2, solver.Unlimited}, I: 3, J: 1}}}}
	var out strings.Builder
	if err := WriteJSON(&out, NewFindings(findings)); err != nil {
		t.Fatal(err)
	}
	if want := `"iteration": {"i": 3, "j": 1, "sweeps": [2, null]}`; !strings.Contains(out.String(), want) {
		t.Errorf("no %s in %s", want, &out)
	}
}
