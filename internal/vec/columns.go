package vec

// A batch is held as columns, with one point in each lane; users hold points as rows.

// Column returns a column with room for a [Batch].
func Column() []float64 { return make([]float64, Batch) }

// Columns returns count columns with room for a [Batch].
func Columns(count int) [][]float64 { return Rows(count, Batch) }

// Rows returns count rows of that width.
func Rows(count, width int) [][]float64 {
	all, rows := make([]float64, count*width), make([][]float64, count)
	for i := range rows {
		rows[i] = all[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

// Resize gives each column n lanes.
func Resize(columns [][]float64, n int) {
	for j := range columns {
		columns[j] = columns[j][:n]
	}
}

// ToRows copies the first lanes of the columns to the rows.
func ToRows(rows, columns [][]float64) {
	for j, column := range columns {
		for i, row := range rows {
			row[j] = column[i]
		}
	}
}

// ToColumns copies up to a [Batch] of rows to the columns, which it resizes to whole vectors by repeating the last row.
func ToColumns(columns, rows [][]float64) {
	Resize(columns, Pad(len(rows)))
	for j, column := range columns {
		for i := range column {
			column[i] = rows[min(i, len(rows)-1)][j]
		}
	}
}

// Operands that many callers need. Nobody changes them.
var (
	Zero = Uniform(0)
	One  = Uniform(1)
)
