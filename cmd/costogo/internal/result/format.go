package result

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// FormatWithin prints x down to the leading digit of its error bar, and no further.
func FormatWithin(x, bar float64) string {
	switch {
	case !isFinite(x):
		return FormatNumber(x)
	case bar == 0:
		return strconv.FormatFloat(x+0, 'g', 12, 64)
	case !isFinite(bar):
		return strconv.FormatFloat(x+0, 'g', 3, 64)
	}
	last := decade(roundUp(bar))
	unit := math.Pow10(last)
	x = math.Round(x/unit)*unit + 0
	if x == 0 {
		return "0"
	}
	if first := decade(x); first < -4 || first > 8 || first-last > 14 {
		return strconv.FormatFloat(x, 'e', min(max(first-last, 0), 14), 64)
	}
	return strconv.FormatFloat(x, 'f', max(-last, 0), 64)
}

// FormatBar prints an error bar to two digits, never making it smaller.
func FormatBar(bar float64) string {
	if !isFinite(bar) {
		return "unknown"
	}
	return FormatNumber(roundUp(bar))
}

// roundUp rounds x ≥ 0 up to two significant digits.
func roundUp(x float64) float64 {
	if x < 1e-300 {
		return x
	}
	unit := math.Pow10(decade(x) - 1)
	return math.Ceil(x/unit-1e-9) * unit
}

// decade returns the power of ten of the leading digit of x.
func decade(x float64) int { return int(math.Floor(math.Log10(math.Abs(x)) + 1e-12)) }

// FormatNumber prints a number that has no error bar.
func FormatNumber(x float64) string { return strconv.FormatFloat(x+0, 'g', 6, 64) }

// FormatState prints a state or a control as (1, -1).
func FormatState(x []float64) string {
	words := make([]string, len(x))
	for i := range x {
		words[i] = FormatNumber(x[i])
	}
	return "(" + strings.Join(words, ", ") + ")"
}

// FormatShape prints the nodes on each axis as 201 × 101.
func FormatShape(shape []int) string {
	words := make([]string, len(shape))
	for i, n := range shape {
		words[i] = strconv.Itoa(n)
	}
	return strings.Join(words, " × ")
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// formatPercent never rounds a fraction to 0% or 100%.
func formatPercent(fraction float64) string {
	if fraction > 0.999 && fraction < 1 {
		return "over 99.9%"
	}
	return fmt.Sprintf("%.3g%%", 100*fraction)
}

// Printable replaces control characters with spaces, so that a user's text cannot send escape codes to a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Plural returns a count with its noun, as in "2 states".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
