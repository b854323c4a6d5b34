package candidate

import (
	"fmt"
	"slices"
)

// An array is a view of numbers along some axes. Views share their data, so that a file is in memory only once.
type array struct {
	shape, strides []int
	names          []string // of the axes, where the file gives any; "" for one without
	data           []float64
}

// newArray views data that have the first index slowest.
func newArray(shape []int, data []float64) array {
	a := array{shape: shape, strides: make([]int, len(shape)), names: make([]string, len(shape)), data: data}
	for d, stride := len(shape)-1, 1; d >= 0; d-- {
		a.strides[d] = stride
		stride *= shape[d]
	}
	return a
}

func vector(data []float64) array { return newArray([]int{len(data)}, data) }

// countNumbers returns the size of an array that is yet to be read, or refuses it.
func countNumbers(shape []int) (int, error) {
	count := 1
	for _, n := range shape {
		if n < 0 || n > MaxNumbers || count*n > MaxNumbers {
			return 0, fmt.Errorf("an array of shape %v is past the limit of %d numbers", shape, MaxNumbers)
		}
		count *= n
	}
	return count, nil
}

func (a array) size() int {
	count, _ := countNumbers(a.shape)
	return count
}

// at returns entry number i, counted with the first index slowest.
func (a array) at(i int) float64 {
	if len(a.shape) == 0 {
		return a.data[0]
	}
	offset := 0
	for d := len(a.shape) - 1; d > 0; d-- {
		offset += i % a.shape[d] * a.strides[d]
		i /= a.shape[d]
	}
	return a.data[offset+i*a.strides[0]]
}

// pick is the array as a [series].
func (a array) pick(rows []int) []float64 {
	numbers := make([]float64, len(rows))
	for i, row := range rows {
		numbers[i] = a.at(row)
	}
	return numbers
}

// transposed returns the view whose axis d is axis order[d] of a. Only axes of length 1 may be left out.
func (a array) transposed(order []int) array {
	t := array{data: a.data}
	for _, d := range order {
		t.shape = append(t.shape, a.shape[d])
		t.strides = append(t.strides, a.strides[d])
		t.names = append(t.names, a.names[d])
	}
	return t
}

// reversed reverses the order of the axes, as between C and Fortran.
func (a array) reversed() array {
	order := upTo(len(a.shape))
	slices.Reverse(order)
	return a.transposed(order)
}

// squeezed leaves out the axes of length 1, which MATLAB and networks add freely.
func (a array) squeezed() array {
	return a.transposed(slices.DeleteFunc(upTo(len(a.shape)), func(d int) bool { return a.shape[d] == 1 }))
}

// alignedTo puts the axes that have one of the names in the places of those names, and the others
// in the places left, in their order. It reports whether any axis had such a name.
func (a array) alignedTo(names []string) (aligned array, isNamed bool) {
	if len(names) != len(a.shape) {
		return a, false
	}
	order := make([]int, len(names))
	left := upTo(len(names))
	for d, name := range names {
		i := slices.IndexFunc(left, func(axis int) bool { return name != "" && alike(a.names[axis], name) })
		if exact := slices.IndexFunc(left, func(axis int) bool { return name != "" && a.names[axis] == name }); exact >= 0 {
			i = exact
		}
		order[d] = -1
		if i >= 0 {
			order[d], isNamed = left[i], true
			left = slices.Delete(left, i, i+1)
		}
	}
	for d := range order {
		if order[d] < 0 {
			order[d], left = left[0], left[1:]
		}
	}
	return a.transposed(order), isNamed
}

// component returns entry j along the last axis, which has that width. An axis of width 1 need not be there.
func (a array) component(j, width int) (array, bool) {
	last := len(a.shape) - 1
	if width == 1 {
		return a, true
	}
	if last < 0 || a.shape[last] != width {
		return array{}, false
	}
	return array{a.shape[:last], a.strides[:last], a.names[:last], a.data[min(j*a.strides[last], len(a.data)):]}, true
}

// upTo returns 0, 1, …, n − 1.
func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// A series gives the numbers of one column in some rows.
type series func(rows []int) []float64

// rowsOf returns those rows of the columns.
func rowsOf(columns []series, numbers []int) [][]float64 {
	picked := make([][]float64, len(columns))
	for j, column := range columns {
		picked[j] = column(numbers)
	}
	return rows(picked)
}

// rows turns columns of one length into rows.
func rows(columns [][]float64) [][]float64 {
	width := len(columns)
	all := make([]float64, width*len(columns[0]))
	out := make([][]float64, len(columns[0]))
	for i := range out {
		out[i] = all[i*width : (i+1)*width : (i+1)*width]
		for j, column := range columns {
			out[i][j] = column[i]
		}
	}
	return out
}
