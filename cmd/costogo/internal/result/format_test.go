package result

import (
	"math"
	"testing"
)

func TestNoMoreDigitsThanTheBarSupports(t *testing.T) {
	for _, c := range []struct {
		x, bar float64
		want   string
	}{
		{70.564240863, 0.13, "70.6 ± 0.13"},
		{70.564240863, 0.1301, "70.6 ± 0.14"},
		{70.564240863, 0.001, "70.564 ± 0.001"},
		{70.564240863, 0.0999, "70.6 ± 0.1"},
		{-70.564240863, 3e-7, "-70.5642409 ± 3e-07"},
		{70.564240863, 26, "70 ± 26"},
		{9.97, 0.2, "10.0 ± 0.2"},
		{-0.004, 0.1, "0 ± 0.1"},
		{1234567, 250, "1234600 ± 250"},
		{1.23456e12, 3e9, "1.235e+12 ± 3e+09"},
		{1.23456e-9, 3e-12, "1.235e-09 ± 3e-12"},
		{0.1 + 0.2, 0, "0.3 ± 0"},
		{70.564240863, math.Inf(1), "70.6 ± unknown"},
		{math.Inf(1), 0, "+Inf ± 0"},
	} {
		if got := FormatWithin(c.x, c.bar) + " ± " + FormatBar(c.bar); got != c.want {
			t.Errorf("%v with the bar %v: got %q, want %q", c.x, c.bar, got, c.want)
		}
	}
}
