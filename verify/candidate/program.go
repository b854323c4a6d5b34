package candidate

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"example.org/costogo/internal/formula/cpu"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// MaxBatch is the most states in one request to a program.
const MaxBatch = 4096

// Start runs a program that answers batches of states, a line of JSON at a time. It reads
//
//	{"k": 0, "states": [[1, -1], [0, 0.5]], "inputs": [[1, -1], [0, 0.5]]}
//
// where the inputs are [Options.Inputs] or else the states, and writes the columns that it has:
//
//	{"value": [24.9, 0.47], "u": [0.9, -0.3]}
//
// It ends when its input does. The command is run as it is, not by a shell. It has a process group of
// its own, which is killed when the source is closed, the context ends or this process does.
func Start(ctx context.Context, command []string, table *solver.Solution, o Options) (*Source, error) {
	if len(command) == 0 {
		return nil, errors.New("there is no program to run")
	}
	if o.Group != "" {
		return nil, errNoGroups
	}
	m, err := o.mapping(table)
	if err != nil {
		return nil, err
	}
	p := &program{mapping: m, ctx: ctx, name: command[0], timeout: cmp.Or(o.Timeout, time.Minute)}
	if p.inputs, err = Inputs(&table.Problem, o.Inputs); err != nil {
		return nil, err
	}
	if err := p.start(command, o.Stderr); err != nil {
		return nil, fmt.Errorf("the program cannot be started: %w", err)
	}
	// A first batch shows what it answers.
	source := &Source{release: p.stop}
	states, err := verify.Points(table, nil, 7, 0)
	var first *verify.Answers
	if err == nil {
		first, err = p.ask(max(o.Step, 0), states)
	}
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	if first.Values != nil {
		source.Value = func(k int, states [][]float64) ([]float64, error) {
			a, err := p.ask(k, states)
			return a.Values, err
		}
	}
	if first.Controls != nil {
		source.Law = func(k int, states [][]float64) ([][]float64, error) {
			a, err := p.ask(k, states)
			return a.Controls, err
		}
	}
	source.Notes, source.Unread = p.last.noteUnused(), p.last.unread()
	return source, nil
}

// Inputs compiles formulas of a problem's states. The result gives a row of them for each state;
// with no formulas, that is the state itself.
func Inputs(p *solver.Problem, texts []string) (func(states [][]float64) ([][]float64, error), error) {
	m, err := newMapping(p, nil)
	if err != nil {
		return nil, err
	}
	functions := make([]*cpu.Function, len(texts))
	for j, text := range texts {
		var err error
		if functions[j], err = cpu.Parse(text, m.states); err != nil {
			return nil, fmt.Errorf("the input %s: %w", excerpt(text), err)
		}
	}
	return func(states [][]float64) ([][]float64, error) {
		if i := slices.IndexFunc(states, func(x []float64) bool { return len(x) != len(m.states) }); i >= 0 {
			return nil, fmt.Errorf("the state %v has %d numbers, and needs %d", states[i], len(states[i]), len(m.states))
		}
		if len(functions) == 0 {
			return states, nil
		}
		columns := make([][]float64, len(functions))
		for j, f := range functions {
			columns[j] = f.Rows(states)
			if i := slices.IndexFunc(columns[j], func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); i >= 0 {
				return nil, fmt.Errorf("the input %s is %g at the state %v", excerpt(texts[j]), columns[j][i], states[i])
			}
		}
		return rows(columns), nil
	}, nil
}

type program struct {
	*mapping
	inputs  func([][]float64) ([][]float64, error)
	ctx     context.Context
	name    string
	timeout time.Duration
	last    *frame // of its last answer

	turn     sync.Mutex
	requests io.WriteCloser
	output   *os.File
	replies  *bufio.Scanner
	kill     context.CancelFunc
	endGroup func()
	ended    chan struct{} // closed once outcome is set
	outcome  error
	broken   error // once an exchange fails, replies no longer match requests
}

// grace is the time that a program is given to end by itself.
const grace = 2 * time.Second

func (p *program) start(command []string, stderr io.Writer) error {
	// Unlike StdoutPipe, a pipe of our own can still be read after the program has ended.
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	ctx, kill := context.WithCancel(p.ctx)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = input, stderr, grace/4
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.requests, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return errors.Join(err, output.Close())
	}
	p.endGroup = guardGroup(cmd.Process.Pid)
	context.AfterFunc(ctx, p.endGroup)
	p.output, p.replies, p.kill, p.ended = output, bufio.NewScanner(output), kill, make(chan struct{})
	p.replies.Buffer(nil, MaxAnswer)
	go func() {
		p.outcome = cmd.Wait()
		close(p.ended)
	}()
	return nil
}

// guardGroup returns a function that kills a process group, and sees to it that the group does not outlive this
// process. No handler could do that after a SIGKILL. So a shell in the group waits on a pipe, which the system closes.
func guardGroup(group int) (end func()) {
	guard := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	_, _ = guard.StdinPipe()
	_ = guard.Start() // where there is no shell, the group still ends with its source
	return sync.OnceFunc(func() {
		_, _ = syscall.Kill(-group, syscall.SIGKILL), guard.Wait()
	})
}

func (p *program) stop() error {
	_ = p.requests.Close() // it is closed already if the program has ended
	if p.broken == nil {
		p.hasEnded()
	}
	p.kill()
	p.endGroup()
	<-p.ended
	return p.output.Close()
}

// hasEnded waits a little for the program's end.
func (p *program) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(grace):
		return false
	}
}

// ask returns answers that are never nil.
func (p *program) ask(k int, states [][]float64) (*verify.Answers, error) {
	p.turn.Lock()
	defer p.turn.Unlock()
	all := &verify.Answers{}
	for batch := range slices.Chunk(states, MaxBatch) {
		if p.broken == nil {
			p.broken = p.askBatch(all, k, batch)
		}
	}
	if p.broken != nil {
		return all, fmt.Errorf("the program %s: %w", p.name, p.broken)
	}
	return all, nil
}

func (p *program) askBatch(all *verify.Answers, k int, states [][]float64) error {
	inputs, err := p.inputs(states)
	if err != nil {
		return err
	}
	request, err := json.Marshal(struct {
		K      int         `json:"k"`
		States [][]float64 `json:"states"`
		Inputs [][]float64 `json:"inputs"`
	}{k, states, inputs})
	if err != nil {
		return err
	}
	reply, err := p.exchange(append(request, '\n'))
	if err != nil {
		return err
	}
	a, f, err := p.parseReply(reply, k, states)
	if err != nil {
		return err
	}
	all.Values, all.Controls, p.last = append(all.Values, a.Values...), append(all.Controls, a.Controls...), f
	return nil
}

// exchange sends a line and returns the next one that is not empty.
func (p *program) exchange(request []byte) ([]byte, error) {
	// Either end may block for ever, and a failure to write shows as a missing answer.
	written, answered := make(chan struct{}), make(chan bool, 1)
	go func() {
		_, _ = p.requests.Write(request)
		close(written)
	}()
	go func() {
		for p.replies.Scan() {
			if len(p.replies.Bytes()) > 0 {
				<-written
				answered <- true
				return
			}
		}
		answered <- false
	}()
	select {
	case <-p.ctx.Done():
		return nil, p.ctx.Err()
	case <-time.After(p.timeout):
		return nil, fmt.Errorf("it gave no answer in %v: it must end each answer with a newline and flush its output, or be given a longer --timeout", p.timeout)
	case ok := <-answered:
		switch {
		case ok:
			return p.replies.Bytes(), nil
		case p.replies.Err() != nil:
			return nil, fmt.Errorf("its answer cannot be read within the limit of %d bytes: %w", MaxAnswer, p.replies.Err())
		case !p.hasEnded():
			return nil, errors.New("it closed its output without answering")
		case p.outcome != nil:
			return nil, fmt.Errorf("it died without answering: %w", p.outcome)
		}
		return nil, errors.New("it ended without answering: it must answer one line after another, until its input ends")
	}
}
