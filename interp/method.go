// Package interp gives a table's value between the nodes of its grid.
package interp

import (
	"fmt"
	"slices"

	"example.org/costogo/internal/stencil"
)

// A Method is a way to interpolate.
type Method uint8

const (
	// Multilinear interpolation is monotone, and of second order.
	Multilinear = Method(stencil.Multilinear)
	// Cubic is four-point Lagrange interpolation on each axis, of fourth order.
	// It is not monotone, so cells whose data are not smooth stay multilinear.
	Cubic = Method(stencil.Cubic)
)

var methodNames = []string{"multilinear", "cubic"}

func (m Method) String() string { return methodNames[m] }

// MarshalText returns the method's name.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText sets the method from its name.
func (m *Method) UnmarshalText(text []byte) error {
	i := slices.Index(methodNames, string(text))
	if i < 0 {
		return fmt.Errorf(`unknown interpolation %q: use "multilinear" or "cubic"`, text)
	}
	*m = Method(i)
	return nil
}
