package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"example.org/costogo/solver"
)

// The exit codes.
const (
	exitDone         = 0
	exitFailed       = 1 // not converged, or a check failed
	exitBadInput     = 2
	exitInconclusive = 3                          // the table is too coarse to decide
	exitClosedPipe   = 128 + int(syscall.SIGPIPE) // as a shell reports for any program whose reader has left
)

// An exitError is an outcome other than bad input.
type exitError struct {
	error
	code int
}

// exitWith returns an error that ends the program with that code.
func exitWith(code int, format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), code}
}

func exitCode(err error) int {
	var exit exitError
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &exit):
		return exit.code
	case errors.Is(err, solver.ErrNotConverged), errors.Is(err, solver.ErrAccuracy), errors.Is(err, context.Canceled):
		return exitFailed
	case errors.Is(err, syscall.EPIPE):
		return exitClosedPipe
	}
	return exitBadInput
}
