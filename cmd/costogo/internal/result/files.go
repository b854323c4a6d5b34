package result

import (
	"path/filepath"
	"strings"

	"example.org/costogo/cmd/costogo/internal/paper"
)

// Paper is what paper prints as JSON.
type Paper struct {
	Claims []paper.Claim `json:"claims"`
	Files  []string      `json:"files"`
}

// Report is what report prints as JSON.
type Report struct {
	Files []string `json:"files"`
}

// Stem returns a file's name without its folder and extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
