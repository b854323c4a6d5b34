package result

import (
	"iter"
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
