package main

import (
	"fmt"
	"io"
	"iter"
	"strings"
	"text/tabwriter"
)

// mapped yields f of each item.
func mapped[T, U any](items iter.Seq[T], f func(T) U) iter.Seq[U] {
	return func(yield func(U) bool) {
		for item := range items {
			if !yield(f(item)) {
				return
			}
		}
	}
}

// flattened yields the items of each part.
func flattened[T any](parts iter.Seq[[]T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for part := range parts {
			for _, item := range part {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// newColumns returns a writer that lines up the text between tabs.
func newColumns(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

// writeColumns lines up a header and rows, some thousands at a time.
func writeColumns(out io.Writer, header []string, rows iter.Seq[[]string]) error {
	const aligned = 1 << 12
	w, count := newColumns(out), 0
	fmt.Fprintln(w, strings.Join(header, "\t"))
	for row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
		if count++; count%aligned == 0 {
			if err := w.Flush(); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}
