package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.org/costogo/internal/python"
)

type gradedAs struct {
	Verdict  string
	Accuracy float64
	Hints    []string
	Measures []struct {
		Name  string
		Value *float64
	}
}

// candidateWriter saves a multiple of Example 1's x'P*x in every format, and answers with it over a pipe.
const candidateWriter = `
import json, sys
import h5py, numpy as np

table, stem, factor = sys.argv[1], sys.argv[2], float(sys.argv[3])
P = factor * np.array([[26.612761215, 1.806262983], [1.806262983, 1.897527579]])
def value(x): return np.einsum("...i,ij,...j", x, P, x)
def mesh(*axes): return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
if stem == "pipe":
    for line in sys.stdin:
        print(json.dumps({"value": value(np.array(json.loads(line)["states"])).tolist()}), flush=True)
    sys.exit()
with h5py.File(table) as f:
    np.save(stem + ".npy", np.asfortranarray(value(mesh(f["x1"][:], f["x2"][:])), dtype="f4"))
x1, x2 = np.linspace(-1, 1, 13), np.linspace(-1, 1, 8)
np.savez(stem + ".npz", x1=x1, x2=x2, value=value(mesh(x1, x2)))
with h5py.File(stem + ".h5", "w") as f:
    f["x1"], f["x2"], f["value"] = x1, x2, value(mesh(x1, x2))
x = np.random.default_rng(0).uniform(-1, 1, (200, 2))
np.savetxt(stem + ".csv", np.column_stack([x, value(x)]), delimiter=",", header="x1,x2,value")
`

func solvedForGrading(t *testing.T, flags ...string) string {
	t.Helper()
	table := filepath.Join(t.TempDir(), "table.h5")
	expect(t, exitDone, append([]string{"solve", "spring-mass-damper", "-o", table}, flags...)...)
	return table
}

func TestCompareThroughEveryFormat(t *testing.T) {
	fine := solvedForGrading(t, "--accuracy", "1e-8")
	for factor, want := range map[string]struct {
		code    int
		verdict string
	}{"1": {exitDone, "pass"}, "1.02": {exitFailed, "fail"}} {
		stem := filepath.Join(t.TempDir(), "critic")
		python.Run(t, candidateWriter, fine, stem, factor)
		for _, candidate := range [][]string{
			{stem + ".csv"}, {stem + ".npy"}, {stem + ".npz"}, {stem + ".h5"},
			{"--", python.Path(t), "-c", candidateWriter, fine, "pipe", factor},
		} {
			got := expect(t, want.code, append([]string{"compare", fine, "--tolerance", "1e-4", "--json"}, candidate...)...)
			mentions(t, got.stdout, `"verdict": "`+want.verdict+`"`)
		}
	}
}

func TestCompareTablesAndTheAccuracyThatDecides(t *testing.T) {
	coarse := solvedForGrading(t, "--points", "21")
	exact := filepath.Join("..", "..", "verify", "candidate", "testdata", "axes.npz")
	open := ask[gradedAs](t, exitInconclusive, "compare", coarse, exact, "--tolerance", "1e-5")
	fine := solvedForGrading(t, "--accuracy", fmt.Sprint(open.Accuracy))
	expect(t, exitDone, "compare", fine, exact, "--tolerance", "1e-5")
	expect(t, exitDone, "compare", fine, fine)
	expect(t, exitFailed, "compare", fine, coarse, "--tolerance", "1e-4")
	expect(t, exitInconclusive, "compare", coarse, fine, "--tolerance", "1e-4")

	flipped := ask[gradedAs](t, exitFailed, "compare", fine, exact, "--column", "value=-value")
	mentions(t, strings.Join(flipped.Hints, ""), "opposite sign")
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{exact, "--closed-loop", "0.1"}, "a program can"},
		{[]string{exact, "--region", "x1=0.9:1"}, "too few"},
		{[]string{exact, "--region", "x1"}, "NAME=LOW:HIGH"},
		{[]string{exact, "--input", "x1"}, "for a program"},
		{[]string{exact, "--tolerance", "NaN"}, "finite"},
		{[]string{"sh -c true"}, "after --"},
		{[]string{"absent.csv"}, "absent.csv"},
	} {
		mentions(t, expect(t, exitBadInput, append([]string{"compare", fine}, c.args...)...).stderr, c.want)
	}
}

func TestPoints(t *testing.T) {
	table := solvedForGrading(t, "--points", "21")
	all := expect(t, exitDone, "points", table).stdout
	if !strings.HasPrefix(all, "x1,x2\n-1,-1\n-1,-0.9\n") || strings.Count(all, "\n") != 442 {
		t.Errorf("got %s", all)
	}
	some := expect(t, exitDone, "points", table, "--count", "20", "--region", "x2=0.5:1", "--input", "-2*x2").stdout
	if !strings.HasPrefix(some, "x1,x2,input1\n-1,0.5,-1\n") || strings.Count(some, "\n") != 21 {
		t.Errorf("got %s", some)
	}
}

func TestTrainedNetworksAreGraded(t *testing.T) {
	table := solvedForGrading(t, "--accuracy", "1e-6")
	t.Chdir(t.TempDir())
	train := []string{"train", "spring-mass-damper", "--network", "elm", "--hidden", "60", "--samples", "500", "--iterations", "8"}
	mentions(t, expect(t, exitDone, train...).stdout, "spring-mass-damper-elm.json")
	for _, m := range ask[gradedAs](t, exitDone, "compare", table, "spring-mass-damper-elm.json").Measures {
		if m.Value == nil {
			t.Errorf("%s was not measured", m.Name)
		}
	}

	if err := os.WriteFile("spring-mass-damper-elm.json", []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	mentions(t, expect(t, exitBadInput, train...).stderr, "left as it is")
	mentions(t, expect(t, exitBadInput, append(train, "-o", "absent/networks.json")...).stderr, "absent")
	mentions(t, expect(t, exitBadInput, append(train, "--rule", "gradient")...).stderr, "no rule")
}

func TestATableThatWasEditedIsGradedAsItStands(t *testing.T) {
	table := integratorTable(t)
	t.Chdir(t.TempDir())
	python.Run(t, `
import shutil, sys
import h5py, xarray as xr

data = xr.open_dataset(sys.argv[1], engine="h5netcdf")
data.to_netcdf("copy.h5", engine="h5netcdf")
data["policy_u"] = -5 * data.policy_u
data.to_netcdf("xarray.h5", engine="h5netcdf")
with h5py.File(shutil.copy(sys.argv[1], "h5py.h5"), "r+") as f:
    f["policy_u"][:] *= -5
`, table)
	expect(t, exitDone, "compare", table, "copy.h5")
	expect(t, exitFailed, "compare", table, "xarray.h5")
	mentions(t, expect(t, exitBadInput, "compare", table, "xarray.h5", "--closed-loop", "0.01").stderr, "a program can")
	expect(t, exitFailed, "compare", table, "h5py.h5", "--closed-loop", "0.01")
	mentions(t, expect(t, exitBadInput, "eval", "xarray.h5", "--at", "1").stderr, "netCDF")
}

func TestNothingPassesThatWasNotGraded(t *testing.T) {
	table := integratorTable(t)
	t.Chdir(t.TempDir())
	rows := func(header, format string, columns func(i int, x float64) []any) string {
		text := header + "\n"
		for i := range 33 {
			text += fmt.Sprintf(format+"\n", columns(i, float64(i-16)/16)...)
		}
		return writeFile(t, "a.csv", text)
	}
	labelled := rows("id,x,value", "#%d,%g,%g", func(i int, x float64) []any { return []any{i, x, math.Phi*x*x + float64(i/30)} })
	expect(t, exitFailed, "compare", table, labelled)

	misnamed := rows("x,V,u", "%g,0,%g", func(_ int, x float64) []any { return []any{x, -x / math.Phi} })
	mentions(t, expect(t, exitBadInput, "compare", table, misnamed).stderr, `"V"`, "--column value=NAME")
	expect(t, exitFailed, "compare", table, misnamed, "--column", "value=V")
	expect(t, exitDone, "compare", table, misnamed, "--regret", "0.01")
}

func TestAnUnconvergedCandidateIsWarnedOf(t *testing.T) {
	table := integratorTable(t)
	t.Chdir(t.TempDir())
	expect(t, exitFailed, "solve", writeFile(t, "a.toml", golden+`solver = { sweeps = 0, start_value = "0", max_iterations = 2 }`))
	mentions(t, expect(t, exitFailed, "compare", table, "a.h5").stderr, "warning: the candidate a.h5 has not converged")
}

func TestAProgramAndItsChildrenEndWithCostogo(t *testing.T) {
	table := integratorTable(t)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		command := exec.CommandContext(t.Context(), installed(t), "compare", table, "--", "sh", "-c", "read -r _; sleep 600 & echo started >&2; sleep 600")
		stderr, err := command.StderrPipe()
		if err != nil || command.Start() != nil {
			t.Fatal("it did not start")
		}
		lines := bufio.NewScanner(stderr)
		if lines.Scan(); lines.Text() != "started" || command.Process.Signal(signal) != nil {
			t.Fatalf("it said %q", lines.Text())
		}
		giveUp := time.AfterFunc(time.Minute, func() { stderr.Close() })
		_, _ = io.Copy(io.Discard, stderr) // the pipe ends when the last process that holds it does
		if _ = command.Wait(); !giveUp.Stop() {
			t.Errorf("%v: a process lives on", signal)
		}
	}
}

func TestATableWithAHorizonIsGradedAtEveryStep(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "horizon = 40\n" + strings.Replace(integratorText, `"x^2`, `"where(k == 39, last, 1)*x^2`, 1)
	for name, last := range map[string]string{"a": "1", "b": "2"} { // at step 0 no trace of that is left
		expect(t, exitDone, "solve", writeFile(t, name+".toml", "define.last = "+last+"\n"+text))
	}
	expect(t, exitDone, "compare", "a.h5", "a.h5")
	expect(t, exitDone, "compare", "a.h5", "b.h5", "--step", "0")
	mentions(t, expect(t, exitFailed, "compare", "a.h5", "b.h5").stdout, "at step 39")
}
