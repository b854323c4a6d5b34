package result

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/costogo/solver/tablefile"
)

// An Info is what info prints as JSON: the summary, and how the table was made.
type Info struct {
	*Summary
	FormatVersion  int               `json:"format_version"`
	ProgramVersion string            `json:"program_version"`
	Problem        string            `json:"problem"`
	Overrides      map[string]string `json:"overrides"`
	Iterates       int               `json:"iterates"`
}

// NewInfo adds the origin of a table to its summary.
func NewInfo(m *Summary, table *tablefile.File) Info {
	origin := table.Origin
	return Info{m, tablefile.FormatVersion, origin.Version, origin.Text, origin.Overrides, table.Iterates}
}

// OriginFacts says how a table was made.
func OriginFacts(table *tablefile.File) []Fact {
	facts := OverrideFacts(table.Origin)
	if table.Origin.Text == "" {
		facts = append(facts, Fact{"plant", "none: the table was solved from Go functions"})
	}
	if table.Iterates > 0 {
		facts = append(facts, Fact{"iterates", fmt.Sprint(table.Iterates, " kept")})
	}
	return append(facts, Fact{"file", strings.TrimSpace(fmt.Sprintf("format %d, from costogo %s", tablefile.FormatVersion, table.Origin.Version))})
}

// OverrideFacts lists the --set values of a solve.
func OverrideFacts(origin tablefile.Origin) []Fact {
	var facts []Fact
	for _, name := range slices.Sorted(maps.Keys(origin.Overrides)) {
		facts = append(facts, Fact{"set", name + "=" + origin.Overrides[name]})
	}
	return facts
}
