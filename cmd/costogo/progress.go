package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver"
)

const (
	redrawEvery = 200 * time.Millisecond
	largeSolve  = 200e6 // bytes, above which a solve reports its memory
	eraseLine   = "\r\x1b[K"
)

// progress redraws one status line on a terminal. On any other output it writes only the messages of say.
type progress struct {
	out      io.Writer
	width    int // of the terminal; 0 if out is none
	drawn    bool
	due      time.Time
	reportAt int64 // the memory estimate at which to report again
}

func newProgress(out io.Writer, alwaysReportMemory bool) *progress {
	p := &progress{out: out, due: time.Now().Add(redrawEvery), reportAt: largeSolve}
	if alwaysReportMemory {
		p.reportAt = 1
	}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		p.width, _, _ = term.GetSize(int(f.Fd()))
		if p.width <= 0 {
			p.width = 80
		}
	}
	return p
}

func (p *progress) show(now solver.Progress) {
	if now.Bytes >= p.reportAt {
		p.reportAt = max(now.Bytes+now.Bytes/4, largeSolve/10)
		p.say("This solve needs about " + formatBytes(now.Bytes) + " of memory.")
	}
	if p.width == 0 || time.Now().Before(p.due) {
		return
	}
	line := []rune(describeProgress(now))
	fmt.Fprint(p.out, eraseLine, string(line[:min(len(line), p.width-1)]))
	p.drawn = true
	p.due = time.Now().Add(redrawEvery)
}

// describeProgress puts first what a narrow terminal should keep.
func describeProgress(p solver.Progress) string {
	line := "starting"
	if p.Iteration > 0 {
		line = fmt.Sprint("iteration ", p.Iteration)
		if p.Residual > 0 {
			line += fmt.Sprintf(", residual %.1e", p.Residual)
		}
	}
	if p.Left > 0 {
		line += ", " + max(p.Left.Round(time.Second), time.Second).String() + " left"
	}
	return fmt.Sprintf("%s (%s, %s)", line, p.Task, result.FormatShape(p.Shape))
}

// say writes a message that is not redrawn.
func (p *progress) say(line string) {
	p.clear()
	fmt.Fprintln(p.out, line)
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(p.out, eraseLine)
		p.drawn = false
	}
}
