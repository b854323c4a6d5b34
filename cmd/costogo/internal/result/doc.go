// Package result holds what the commands print: the shape of each JSON result, the
// functions that fill it, and its text and CSV forms. The JSON keys are public interface.
package result
