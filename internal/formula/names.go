package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

var constants = map[string]float64{"pi": math.Pi, "π": math.Pi, "inf": math.Inf(1)}

// A builtin is a function of the language.
type builtin struct {
	usage string // its arguments; "…" allows more of them
	build func(g *Graph, args []Expr) Expr
}

var builtins = func() map[string]builtin {
	all := map[string]builtin{
		"where": {"condition, a, b", direct(OpSelect)},
		"atan2": {"y, x", direct(OpAtan2)},
		"mod":   {"a, b", direct(OpMod)},
		"min":   {"a, b, …", repeated(OpMin)},
		"max":   {"a, b, …", repeated(OpMax)},
		"clip":  {"x, low, high", func(g *Graph, x []Expr) Expr { return g.clip(x[0], x[1], x[2]) }},
		"sign": {"x", func(g *Graph, x []Expr) Expr {
			return g.apply(OpSub, g.apply(OpLess, zero, x[0]), g.apply(OpLess, x[0], zero))
		}},
	}
	for o, m := range meanings {
		if m.unary != nil && Op(o) != OpNeg {
			all[m.name] = builtin{"x", direct(Op(o))}
		}
	}
	return all
}()

func (g *Graph) clip(x, low, high Expr) Expr { return g.apply(OpMin, g.apply(OpMax, x, low), high) }

func direct(o Op) func(*Graph, []Expr) Expr {
	return func(g *Graph, args []Expr) Expr { return g.apply(o, args...) }
}

func repeated(o Op) func(*Graph, []Expr) Expr {
	return func(g *Graph, args []Expr) Expr {
		e := args[0]
		for _, a := range args[1:] {
			e = g.apply(o, e, a)
		}
		return e
	}
}

func (b builtin) takes(count int) bool {
	commas := strings.Count(b.usage, ",")
	return count == commas+1 || count >= commas && strings.HasSuffix(b.usage, "…")
}

// foreign holds what to write for names that other languages have.
var foreign = map[string]string{
	"ln": "log(x)", "log10": "log(x)/log(10)", "log2": "log(x)/log(2)", "e": "exp(1)", "pow": "a^b", "power": "a^b",
	"ceil": "-floor(-x)", "round": "floor(x + 0.5)", "hypot": "sqrt(a^2 + b^2)", "norm": "sqrt(a^2 + b^2)",
	"arcsin": "asin(x)", "arccos": "acos(x)", "arctan": "atan(x)", "arctan2": "atan2(y, x)",
	"minimum": "min(a, b)", "maximum": "max(a, b)", "sat": "clip(x, low, high)", "clamp": "clip(x, low, high)",
	"if": "where(condition, a, b)", "ifelse": "where(condition, a, b)",
}

// IsFunction reports whether name is a function of the language.
func IsFunction(name string) bool { return builtins[name].build != nil }

// CheckName returns an error unless formulas can refer to something called name.
func CheckName(name string) error {
	switch {
	case utf8.RuneCountInString(name) > MaxName:
		return fmt.Errorf("a name has at most %d characters", MaxName)
	case name == "" || namePattern.FindString(name) != name:
		return fmt.Errorf("%q cannot be a name: use letters, digits and _, and begin with a letter", name)
	case symbols[name] != "" || name == "pi" || name == "inf":
		return fmt.Errorf("%q already has a meaning in formulas: choose another name", name)
	}
	return nil
}

// Nearest returns the known name that is most likely meant by a misspelt one, or "".
func Nearest(name string, known []string) string {
	length := utf8.RuneCountInString(name)
	if length > MaxName {
		return ""
	}
	nearest, least := "", min(length, 2+length/4, 4)
	for _, k := range slices.Sorted(slices.Values(known)) {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d < least {
			nearest, least = k, d
		}
	}
	return nearest
}

// Advise completes a message about an unknown name: it offers the nearest known one, or lists them.
func Advise(name string, known []string) string {
	const mostListed = 30
	switch nearest := Nearest(name, known); {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there are none to choose from"
	case len(known) > mostListed:
		known = append(known[:mostListed:mostListed], "…")
	}
	return "choose from " + strings.Join(known, ", ")
}
