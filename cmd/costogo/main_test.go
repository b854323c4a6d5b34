package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain is the program itself when it is called by the name that [installed] gives it.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "costogo" {
		main()
	}
	m.Run()
}

// installed returns the path of the program, for tests that need it in a process of its own.
func installed(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "costogo")
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// writeFile returns the path.
func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// An outcome is what one run of the program left.
type outcome struct {
	code           int
	stdout, stderr string
}

// costogo runs the program in this process, with nothing on its standard input.
func costogo(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

// expect runs the program, and ends the test unless it exits with code.
func expect(t *testing.T, code int, args ...string) outcome {
	t.Helper()
	got := costogo(t, args...)
	if got.code != code {
		t.Fatalf("costogo %s: exit %d, want %d\n%s%s", strings.Join(args, " "), got.code, code, got.stdout, got.stderr)
	}
	return got
}

// ask runs the program with --json, expects code, and decodes what it prints.
func ask[T any](t *testing.T, code int, args ...string) T {
	t.Helper()
	got := expect(t, code, append(args, "--json")...)
	var answer T
	if err := json.Unmarshal([]byte(got.stdout), &answer); err != nil {
		t.Fatalf("%v in %s", err, got.stdout)
	}
	return answer
}

// mentions fails the test unless text holds every one of the parts.
func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestBadUsageExitsTwoAndNamesTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, args := range map[string][]string{
		"Did you mean":             {"slove"},
		"PROBLEM is missing":       {"solve"},
		`unexpected argument "b"`:  {"solve", "a", "b"},
		"unknown flag: --tol":      {"solve", "a", "--tol", "1"},
		"at least 2":               {"solve", "a", "--points", "1"},
		"at least 1":               {"solve", "a", "--threads", "0"},
		"between 0 and 1":          {"solve", "a", "--accuracy", "nan"},
		"such as 1.5GB":            {"solve", "a", "--memory", "1,5GB"},
		"NAME=VALUE":               {"solve", "torsional-pendulum", "--set", "fd"},
		"no built-in example":      {"solve", "pendulum"},
		"is a problem, not a":      {"eval", "torsional-pendulum", "--at", "0,0"},
		"name a state with --at":   {"eval", "a.h5"},
		"a.h5: no such file":       {"info", "a.h5"},
		`there is no example "no"`: {"examples", "no"},
	} {
		got := expect(t, exitBadInput, args...)
		if mentions(t, got.stderr, want); got.stdout != "" {
			t.Errorf("%q printed %q as a result", args, got.stdout)
		}
	}
}

func TestVersionCompletionAndExamples(t *testing.T) {
	mentions(t, expect(t, 0, "--version").stdout, "costogo version ")
	mentions(t, expect(t, 0, "completion", "bash").stdout, "__start_costogo")
	mentions(t, expect(t, 0, "__complete", "solve", "tors").stdout, "torsional-pendulum\n")
	mentions(t, expect(t, 0, "examples").stdout, "spring-mass-damper", "Torsional pendulum")
	mentions(t, expect(t, 0, "examples", "torsional-pendulum").stdout, "[[state]]")
}
