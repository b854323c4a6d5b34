package main

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

func addThreadsFlag(cmd *cobra.Command, threads *int) {
	cmd.Flags().Var(atLeast{threads, 1}, "threads", "use `N` threads, which never changes a result (default: all cores)")
}

// atLeast is a flag that takes a whole number of at least least.
type atLeast struct {
	n     *int
	least int
}

func (f atLeast) Type() string   { return "int" }
func (f atLeast) String() string { return strconv.Itoa(*f.n) }

func (f atLeast) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < f.least {
		return errors.New("give a whole number of at least " + strconv.Itoa(f.least))
	}
	*f.n = n
	return nil
}

// fraction is a flag that takes a number between 0 and 1.
type fraction struct{ x *float64 }

func (f fraction) Type() string   { return "float" }
func (f fraction) String() string { return strconv.FormatFloat(*f.x, 'g', -1, 64) }

func (f fraction) Set(text string) error {
	x, err := parseNumber(text)
	if err != nil || x <= 0 || x >= 1 {
		return errors.New("give a number between 0 and 1, such as 1e-4")
	}
	*f.x = x
	return nil
}

// byteSize is a flag that takes a size such as 4GB or 512MiB.
type byteSize int64

func (b *byteSize) Type() string   { return "size" }
func (b *byteSize) String() string { return strconv.FormatInt(int64(*b), 10) }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 || strings.Contains(text, ",") { // the library would read 1,5 as 15
		return errors.New("give a size such as 1.5GB or 512MiB")
	}
	*b = byteSize(n)
	return nil
}

func formatBytes(n int64) string { return humanize.Bytes(uint64(n)) }

func addJSONFlag(cmd *cobra.Command, on *bool) {
	cmd.Flags().BoolVar(on, "json", false, "print the result as JSON, where an infinite value is null")
}
