package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"example.org/costogo/internal/subprocess"
	"example.org/costogo/solver/tablefile"
)

// leavesAlone runs a command that must be refused in those words, and must leave a file as it was.
func leavesAlone(t *testing.T, path, words string, args ...string) {
	t.Helper()
	before := readFile(t, path)
	if mentions(t, expect(t, exitBadInput, args...).stderr, words); readFile(t, path) != before {
		t.Errorf("%q changed %s", args, path)
	}
}

var quickTraining = []string{"train", "a.toml", "--network", "elm", "--hidden", "20", "--samples", "100", "--iterations", "2"}

func TestAnOutputReplacesOnlyItsOwnKind(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", golden), "--points", "21")
	writeFile(t, "other.toml", ledge)
	writeFile(t, "results.json", `{"loss": 1}`)
	leavesAlone(t, "a.h5", "would destroy the input", "solve", "a.toml", "--set", "q=2", "--start", "a.h5")
	leavesAlone(t, "other.toml", "replaces only a table", "solve", "a.toml", "-o", "other.toml")
	leavesAlone(t, "a.h5", "not a file of networks", append(quickTraining, "-o", "a.h5")...)
	leavesAlone(t, "results.json", "not a file of networks", append(quickTraining, "-o", "results.json")...)
	leavesAlone(t, writeFile(t, "a.html", "my page"), "not a report", "report", "a.h5")

	if err := os.Mkdir("paper", 0o700); err != nil {
		t.Fatal(err)
	}
	leavesAlone(t, writeFile(t, "paper/figure-02.png", "my figure"), "did not write", "paper")
}

func TestAnUnconvergedSolveLeavesAConvergedTable(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", golden))
	before := readFile(t, "a.h5")
	writeFile(t, "a.toml", golden+`solver = { sweeps = 0, start_value = "0", max_iterations = 2 }`)
	mentions(t, expect(t, exitFailed, "solve", "a.toml").stdout, "Wrote a.checkpoint.h5")
	if readFile(t, "a.h5") != before || ask[solved](t, 0, "info", "a.checkpoint.h5").Converged {
		t.Error("the table changed, or the other is not marked")
	}
}

func TestACheckpointOfAnotherProblemIsLeftAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", golden), "--points", "21", "-o", "b.h5")
	table, err := tablefile.Open("b.h5")
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	var paths []string
	for _, text := range []string{golden, ledge, golden, ledge} {
		c := checkpoint{output: "a.h5", origin: tablefile.Origin{Text: text}}
		path, err := c.save(table.Solution, 0)
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	if paths[0] == paths[1] || paths[0] != paths[2] || paths[1] != paths[3] || expect(t, 0, "info", paths[0], "--problem").stdout != golden {
		t.Errorf("the checkpoints went to %q", paths)
	}
}

func TestAFullDiskLeavesEveryEarlierFile(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs four commands twice")
	}
	if !subprocess.Run(t) {
		return
	}
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", golden), "--points", "21")
	for output, args := range map[string][]string{
		"a-elm.json": {"train", "a.toml", "--network", "elm", "--hidden", "200", "--samples", "300", "--iterations", "1"},
		"a.html":     {"report", "a.h5"},
		"a.png":      {"report", "a.h5", "-o", "a.png"},
		"audit.html": {"verify", "a.h5", "--report", "audit.html"},
	} {
		expect(t, 0, args...)
		restore := subprocess.LimitFileSize(t, uint64(len(readFile(t, output))*3/4))
		leavesAlone(t, output, "cannot write "+output, args...)
		restore()
	}
	expectFiles(t, "a-elm.json", "a.h5", "a.html", "a.png", "a.toml", "audit.html")
}

// The file holds the range as well as the working box, and the test for room comes before the work.
func TestASolveThatWouldNotFitIsRefusedAtItsStart(t *testing.T) {
	if !subprocess.Run(t) {
		return
	}
	t.Chdir(t.TempDir())
	solve := []string{"solve", "spring-mass-damper", "--points", "101", "-o", "a.h5"}
	expect(t, 0, solve...)
	defer subprocess.LimitFileSize(t, uint64(len(readFile(t, "a.h5"))-1))()
	leavesAlone(t, "a.h5", "there is room for", solve...)
}

type failingWriter struct{ error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.error }

func TestAFailedWriteToStandardOutputIsAnError(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", golden), "--points", "21")
	for _, args := range [][]string{
		{"solve", "a.toml", "--points", "21"}, {"eval", "a.h5", "--at", "1"}, {"simulate", "a.h5", "--from", "1"}, {"points", "a.h5"}, {"info", "a.h5"},
		{"info", "a.h5", "--problem"}, {"dare", "a.toml"}, {"verify", "a.h5"}, {"report", "a.h5"}, {"examples"}, {"--help"}, quickTraining,
	} {
		var stderr strings.Builder
		if code := run(t.Context(), args, nil, failingWriter{syscall.ENOSPC}, &stderr); code != exitBadInput {
			t.Errorf("%q: exit %d", args, code)
		}
		mentions(t, stderr.String(), "cannot write to standard output: no space")
	}
}

func TestAClosedPipeDoesNotLoseTheReport(t *testing.T) {
	table := integratorTable(t)
	for _, args := range [][]string{{"verify", table}, {"compare", table, table}} {
		page := filepath.Join(t.TempDir(), "page.html")
		reader, writer, err := os.Pipe()
		if err != nil || reader.Close() != nil {
			t.Fatal("no pipe")
		}
		command := exec.CommandContext(t.Context(), installed(t), append(args, "--report", page)...)
		command.Stdout = writer
		if err := errors.Join(command.Run(), writer.Close()); command.ProcessState.ExitCode() != exitClosedPipe {
			t.Errorf("%s ended with %v", args[0], err)
		}
		mentions(t, readFile(t, page), "</html>")
	}
}

func TestAPrintedCommandKeepsItsPathWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.toml", golden)
	const output = "it's $(mine).json"
	_, command, _ := strings.Cut(expect(t, 0, append(quickTraining, "-o", output)...).stdout, "grade it with: ")
	if words, err := shellquote.Split(command); err != nil || words[len(words)-1] != output {
		t.Errorf("it printed %s", command)
	}
}
