package main

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"example.org/costogo/internal/python"
	"example.org/costogo/internal/subprocess"
)

// peak runs the program in a process of its own, and returns the most megabytes that it held.
// Linux starts that count at the size of the parent, so a test that calls this must be in a small process.
func peak(t *testing.T, code int, args ...string) float64 {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), installed(t), args...)
	command.Stderr = &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != code {
		t.Fatalf("%q: %v\n%s", args, err, &stderr)
	}
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	megabytes := float64(usage.Maxrss) * 1024 / 1e6
	t.Logf("%q: %.0f MB", args, megabytes)
	return megabytes
}

// plane has the value 4(x² + y²)/3, and is quick to solve on any grid.
const plane = `cost = "x^2 + y^2 + u"
state = [{ name = "x", range = [-1, 1], edge = "clamp", next = "x/2" }, { name = "y", range = [-1, 1], edge = "clamp", next = "y/2" }]
control = [{ name = "u", values = [0, 1] }]
`

func skipUnlessSizesAreTrue(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs large tables, and no race detector")
	}
}

func TestMemoryIsAPromiseAboutTheProcess(t *testing.T) {
	if skipUnlessSizesAreTrue(t); !subprocess.Run(t) {
		return
	}
	t.Chdir(t.TempDir())
	writeFile(t, "a.toml", plane)
	writeFile(t, "controls.toml", strings.Replace(golden, `"u" }`, `"u", range = [-1, 1], points = 1000000 }`, 1))
	for _, c := range []struct {
		limit float64
		args  []string
	}{
		{210, []string{"a.toml", "--points", "2001", "-o", "large.h5", "--checkpoint-every", "200ms"}},
		{60, []string{"a.toml", "--points", "101", "--start", "large.h5"}},
	} {
		if got := peak(t, exitDone, append([]string{"solve", "--memory", fmt.Sprint(c.limit, "MB")}, c.args...)...); got > c.limit {
			t.Errorf("%q took %.0f MB of %g", c.args, got, c.limit)
		}
	}
	if got := peak(t, exitBadInput, "solve", "controls.toml", "--memory", "60MB"); got > 60 {
		t.Errorf("the refusal of a million control points took %.0f MB", got)
	}
}

func TestNoCommandNeedsMoreThanTheSolveAndItsInput(t *testing.T) {
	if skipUnlessSizesAreTrue(t); !subprocess.Run(t) {
		return
	}
	t.Chdir(t.TempDir())
	solve := peak(t, exitDone, "solve", writeFile(t, "a.toml", plane), "--points", "2001")
	python.Run(t, "import numpy as np; x = np.linspace(-1, 1, 2001)**2; np.save('a.npy', (x[:, None] + x)*4/3)")
	const input = 8 * 2001 * 2001 / 1e6
	for limit, commands := range map[float64][][]string{
		solve:         {{"verify", "a.h5"}, {"report", "a.h5"}},
		solve + input: {{"compare", "a.h5", "a.npy"}},
	} {
		for _, args := range commands {
			if got := peak(t, exitDone, args...); got > limit {
				t.Errorf("%s took %.0f MB, and may take %.0f", args[0], got, limit)
			}
		}
	}
}

func TestAReportDoesNotGrowWithTheHorizon(t *testing.T) {
	if skipUnlessSizesAreTrue(t); !subprocess.Run(t) {
		return
	}
	t.Chdir(t.TempDir())
	var peaks []float64
	for _, steps := range []int{10_000, 100_000} {
		writeFile(t, "a.toml", fmt.Sprintf(`horizon = %d
cost = "x + u"
state = [{ name = "x", range = [0, 10], points = 11, edge = "clamp", next = "x - u" }]
control = [{ name = "u", values = [0, 1] }]`, steps))
		peak(t, exitDone, "solve", "a.toml")
		peaks = append(peaks, peak(t, exitDone, "report", "a.h5"))
	}
	// To keep the six paths alone would add 90000·6·100 bytes. Half of that is left for the collector's timing.
	if peaks[1] > peaks[0]+27 {
		t.Errorf("it took %.0f MB, and for ten times the steps %.0f MB", peaks[0], peaks[1])
	}
}
