package main

import (
	"bufio"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"example.org/costogo/internal/python"
	"example.org/costogo/solver"
	"example.org/costogo/solver/tablefile"
)

// golden has the value Px², where P = q + P/(1 + P): the golden ratio for q = 1.
const golden = `name = "Golden"
cost = "q*x^2 + u^2"
define = { q = 1 }
state = [{ name = "x", range = [-1, 1], next = "x + u" }]
control = [{ name = "u" }]
`

type solved struct {
	Converged                         bool
	Residual, Error, Seconds, Largest float64
	Shape                             []int
	Sources                           map[string]float64 `json:"error_sources"`
	Iterates                          int
	Overrides                         map[string]string
}

type evaluated struct {
	State, Control []float64
	Value, Error   *float64
	Status         []string
	Converged      bool
}

// expectValue holds eval to an exact value, within an error bar of less than 1% of it.
func expectValue(t *testing.T, want float64, args ...string) {
	t.Helper()
	got := ask[[]evaluated](t, 0, append([]string{"eval"}, args...)...)[0]
	if math.Abs(*got.Value-want) > *got.Error+1e-12 || *got.Error > want/100 {
		t.Errorf("eval %q: %v ± %v, want %v", args, *got.Value, *got.Error, want)
	}
}

func expectFiles(t *testing.T, want ...string) {
	t.Helper()
	if got, _ := filepath.Glob("*"); strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestSolveWritesNameDotH5AndSumsItUp(t *testing.T) {
	problem := writeFile(t, filepath.Join(t.TempDir(), "my.plant.toml"), golden)
	t.Chdir(t.TempDir())
	got := expect(t, 0, "solve", problem)
	mentions(t, got.stdout, "Golden: converged", "error bar", "state grid", "Wrote my.plant.h5")
	if got.stderr != "" {
		t.Errorf("a small solve, off a terminal, wrote %q", got.stderr)
	}
	expectValue(t, math.Phi, "my.plant.h5", "--at", "-1")

	result := ask[solved](t, 0, "solve", problem, "--set", "q=0.5", "--points", "301", "--start", "my.plant.h5", "-o", "my.plant.h5")
	expectValue(t, 1, "my.plant.h5", "--at", "1")
	expectFiles(t, "my.plant.h5")
	info := ask[solved](t, 0, "info", "my.plant.h5")
	if !result.Converged || result.Shape[0] != 301 || !(result.Seconds > 0) || !(result.Sources["state_grid"] > 0) ||
		info.Error != result.Error || info.Residual != result.Residual || info.Overrides["q"] != "0.5" {
		t.Errorf("solve said %+v, and info %+v", result, info)
	}
	if got := expect(t, 0, "info", "my.plant.h5", "--problem"); got.stdout != golden || !strings.Contains(got.stderr, "q=0.5") {
		t.Errorf("info --problem: %+v", got)
	}
}

func TestSolveReachesAnAccuracy(t *testing.T) {
	t.Chdir(t.TempDir())
	if got := ask[solved](t, 0, "solve", writeFile(t, "a.toml", golden), "--accuracy", "1e-7"); got.Error > 1e-7*got.Largest {
		t.Errorf("%+v", got)
	}
	expectValue(t, math.Phi/4, "a.h5", "--at", "0.5")
}

func TestSolveDestroysNothingOfTheUsers(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.toml", golden)
	writeFile(t, "a.h5", "measurements")
	writeFile(t, "b.h5", golden)
	if err := os.Symlink("a.toml", "link"); err != nil {
		t.Fatal(err)
	}
	mentions(t, expect(t, exitBadInput, "solve", "a.toml").stderr, "not a table that costogo wrote", "-o")
	expect(t, exitBadInput, "solve", "b.h5")
	mentions(t, expect(t, exitBadInput, "solve", "a.toml", "-o", "link").stderr, "would destroy the input")
	mentions(t, expect(t, exitBadInput, "solve", "a.toml", "-o", "no/such.h5").stderr, "there is no folder no")
	if readFile(t, "a.toml") != golden || readFile(t, "b.h5") != golden || readFile(t, "a.h5") != "measurements" {
		t.Error("a file was harmed")
	}

	expect(t, 0, "solve", "a.toml", "-o", "a.h5")
	table := readFile(t, "a.h5")
	writeFile(t, "a.toml", "horizon = 3\n"+strings.Replace(golden, "x + u", "sqrt(x) + u", 1))
	mentions(t, expect(t, exitBadInput, "solve", "a.toml").stderr, "a.toml:")
	if readFile(t, "a.h5") != table {
		t.Error("a bad problem harmed the table")
	}
	expectFiles(t, "a.h5", "a.toml", "b.h5", "link")
}

func TestAnUnconvergedTableIsMarkedAndFlagged(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.toml", golden+`solver = { sweeps = 0, start_value = "0", max_iterations = 2 }`)
	mentions(t, expect(t, exitFailed, "solve", "a.toml").stdout, "NOT CONVERGED")
	if ask[solved](t, exitFailed, "solve", "a.toml").Converged || ask[[]evaluated](t, 0, "eval", "a.h5", "--at", "1")[0].Converged {
		t.Error("it is said to have converged")
	}
	writeFile(t, "b.csv", expect(t, 0, "eval", "a.h5", "--csv", "--states", writeFile(t, "states.csv", expect(t, 0, "points", "a.h5").stdout)).stdout)
	for _, args := range [][]string{{"eval", "--at", "1"}, {"info"}, {"report"}, {"simulate", "--from", "1"}, {"points"}, {"verify"}, {"compare", "b.csv"}} {
		mentions(t, costogo(t, append([]string{args[0], "a.h5"}, args[1:]...)...).stderr, "a.h5 has not converged")
	}
	mentions(t, readFile(t, "a.html"), "This table has not converged")
}

func TestAHorizonStreamsAndEvalTakesAStep(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", "horizon = 300\n"+golden), "--points", "301")
	for step, p := range map[string]float64{"0": math.Phi, "297": 1.6, "298": 1.5, "299": 1} { // P ← 1 + P/(1 + P), back from 0
		expectValue(t, p, "a.h5", "--at", "1", "--step", step)
	}
	mentions(t, expect(t, exitBadInput, "eval", "a.h5", "--at", "1", "--step", "300").stderr, "steps 0 to 299")
}

func TestKeptIteratesAreThoseOfTheRecursion(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.toml", golden+`solver = { sweeps = 0, start_value = "2*x^2", interpolation = "cubic", refine = true }`)
	expect(t, 0, "solve", "a.toml", "--keep-iterates")
	if got := ask[solved](t, 0, "info", "a.h5").Iterates; got < 5 {
		t.Errorf("%d iterates", got)
	}
	python.Run(t, `
import xarray as xr
kept = xr.open_dataset("a.h5", engine="h5netcdf", group="history/iterates").sel(x=1)
P = 2.0
for i in kept.iteration:
    if i > 0:
        assert abs(kept.policy_u.sel(iteration=i) + P / (1 + P)) < 1e-6, i  # an argmin has half the digits
        P = 1 + P / (1 + P)
    assert abs(kept.value.sel(iteration=i) - P) < 1e-9, i  # a cubic is exact on a quadratic
`)
}

func TestDatasetsAreTheSameForAnyNumberOfThreads(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, threads := range []string{"1", "2", "7"} {
		expect(t, 0, "solve", "torsional-pendulum", "--points", "61", "--threads", threads, "-o", threads+".h5")
	}
	python.Run(t, `
import h5py
def contents(path):
    found = {}
    h5py.File(path).visititems(lambda name, item: found.update({name: item[:].tobytes()} if isinstance(item, h5py.Dataset) else {}))
    return found
assert {"value", "working/policy_u", "history/residual"} <= contents("1.h5").keys()
assert contents("1.h5") == contents("2.h5") == contents("7.h5")
`)
}

// slow takes value iteration a few thousand sweeps. Its value is x²/(1 − 0.99·0.999²).
const slow = `cost = "x^2 + u"
discount = 0.99
define = { a = 0 }
state = [{ name = "x", range = [-1, 1], points = 50001, edge = "clamp", next = "a*x" }]
control = [{ name = "u", values = [0, 1] }]
solver = { sweeps = 0 }
`

func TestASolveThatIsCutShortResumes(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a solve that takes a while")
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Chdir(t.TempDir())
		const problem, output, checkpoint = "it's $slow.toml", "a b.h5", "a b.checkpoint.h5"
		writeFile(t, problem, slow)
		writeFile(t, output, "the old table")
		command := exec.CommandContext(t.Context(), installed(t), "solve", problem, "-o", output, "--set", "a=1 - 1/1000", "--checkpoint-every", "30ms")
		stderr, err := command.StderrPipe()
		if err != nil || command.Start() != nil {
			t.Fatal("it did not start")
		}
		resume := ""
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if strings.HasPrefix(lines.Text(), "  costogo solve") {
				if resume == "" {
					_ = command.Process.Signal(signal)
				}
				resume = lines.Text()
			}
		}
		if _ = command.Wait(); signal == syscall.SIGINT && command.ProcessState.ExitCode() != exitFailed || resume == "" {
			t.Fatalf("%v: it ended with %v, and the command %q", signal, command.ProcessState, resume)
		}
		if readFile(t, output) != "the old table" || ask[solved](t, 0, "info", checkpoint).Converged {
			t.Errorf("%v: the output changed, or the checkpoint is not marked", signal)
		}
		words, _ := shellquote.Split(resume)
		expect(t, 0, words[1:]...)
		expectValue(t, 1/(1-0.99*0.999*0.999), output, "--at", "1")
		if _, err := os.Stat(checkpoint); err == nil {
			t.Error("the checkpoint outlived the solve")
		}
	}
}

func TestACoarseCheckpointDoesNotDisplaceAFineOne(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.toml", golden)
	c := checkpoint{output: "a.h5", origin: tablefile.Origin{Text: golden}}
	for _, points := range []string{"21", "41", "11"} {
		expect(t, 0, "solve", "a.toml", "--points", points, "-o", "b.h5")
		table, err := tablefile.Open("b.h5")
		if err == nil {
			_, err = c.save(table.Solution, 0)
			err = errors.Join(err, table.Close())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := ask[solved](t, 0, "info", "a.checkpoint.h5").Shape[0]; got != 41 {
		t.Errorf("the checkpoint has %d nodes, want 41", got)
	}
	expect(t, 0, "solve", "a.toml", "--set", "q=2")
	expectFiles(t, "a.checkpoint.h5", "a.h5", "a.toml", "b.h5")
	mentions(t, expect(t, 0, "solve", "a.toml").stderr, "cut short before", "costogo solve a.toml --start=a.checkpoint.h5")
	expectFiles(t, "a.h5", "a.toml", "b.h5")
}

func TestProgressStaysOnOneLineAndStatesALargeNeedOnce(t *testing.T) {
	var out strings.Builder
	p := newProgress(&out, false)
	p.width = 50
	now := solver.Progress{Task: "solving", Shape: []int{1001, 1001}, Bytes: 3e9, Iteration: 7, Residual: 0.0123, Left: 90 * time.Second}
	p.due = time.Time{}
	p.show(now)
	p.show(now) // too soon to draw again
	p.clear()
	want := "This solve needs about 3.0 GB of memory.\n" + eraseLine + "iteration 7, residual 1.2e-02, 1m30s left (solvin" + eraseLine
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
