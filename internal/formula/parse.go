package formula

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	exprparser "github.com/expr-lang/expr/parser"
)

// A Kind is the type of a formula.
type Kind uint8

// The kinds of formula. As an [Expr], a condition is 1 where it holds and 0 where it fails.
const (
	Number Kind = iota
	Condition
	Either // asks [Graph.Parse] for no particular kind
)

// A Term is an expression and its kind.
type Term struct {
	Expr Expr
	Kind Kind
}

// A Scope holds what a formula may refer to.
type Scope struct {
	Names []string
	// Resolve returns the meaning of a name, if it has one. It may parse other formulas.
	Resolve func(name string) (Term, bool)
	Lookups map[string]*Lookup
}

// Parse adds a formula of the wanted kind to the graph. Its error is an [*Error].
func (g *Graph) Parse(text string, want Kind, scope *Scope) (Term, error) {
	tokens, err := scan(text)
	if err != nil {
		return Term{}, err
	}
	whole := token{to: len(text)}
	if g.tokens += len(tokens); g.tokens > MaxTokens {
		return Term{}, whole.errorf("the formulas have more than %d names, numbers and signs in all, which is the limit", MaxTokens)
	}
	p := &parser{g: g, scope: scope, text: text, tokens: tokens, names: map[string]Term{}, done: map[ast.Node]phrase{}}
	// Names are resolved first, so that a chain of definitions does not stack their trees.
	for i, t := range tokens {
		if t.symbol == nameSymbol && (i+1 == len(tokens) || tokens[i+1].symbol != "(") {
			if p.names[p.word(i)], err = p.resolve(i); err != nil {
				return Term{}, err
			}
		}
	}
	tree, err := p.tree()
	if err != nil {
		return Term{}, err
	}
	result, err := p.operand(tree, want)
	if err == nil {
		if err = g.CheckSize(); err != nil {
			err = whole.errorf("%v", err)
		}
	}
	return result.Term, err
}

// CheckSize returns an error if the graph has grown past [MaxOperations].
func (g *Graph) CheckSize() error {
	if len(g.nodes) > MaxOperations {
		return errors.New("the formulas come to more than " + strconv.Itoa(MaxOperations) + " distinct operations, which is the limit")
	}
	return nil
}

// A parser turns expr's syntax tree of one formula into nodes.
type parser struct {
	g      *Graph
	scope  *Scope
	text   string
	tokens []token
	owners []int // see spell
	names  map[string]Term
	done   map[ast.Node]phrase // a < b < c shares b
}

// A phrase is a term and the tokens that it covers.
type phrase struct {
	Term
	first, last int
}

func (p *parser) word(i int) string { return p.text[p.tokens[i].from:p.tokens[i].to] }

func (p *parser) tree() (ast.Node, error) {
	var source string
	source, p.owners = spell(p.tokens)
	tree, err := exprparser.ParseWithConfig(source, &conf.Config{})
	fault, ok := errors.AsType[*file.Error](err)
	if !ok {
		return tree.Node, err
	}
	i := p.owners[min(fault.From, len(p.owners)-1)]
	switch {
	case strings.Contains(fault.Message, "nesting"):
		return nil, token{to: len(p.text)}.errorf("the formula is nested too deeply: move parts of it to [define]")
	case i == len(p.tokens):
		return nil, p.tokens[i-1].errorf("the formula is unfinished: more must follow %q", p.word(i-1))
	case p.word(i) == ",":
		return nil, p.tokens[i].errorf("unexpected comma; write decimals with a point, as in 0.5")
	}
	return nil, p.tokens[i].errorf("unexpected %q: a value or an operator is missing or doubled", p.word(i))
}

func (p *parser) resolve(i int) (Term, error) {
	name, t := p.word(i), p.tokens[i]
	if term, ok := p.scope.Resolve(name); ok {
		return term, nil
	}
	if x, ok := constants[name]; ok {
		return Term{Expr: p.g.Const(x)}, nil
	}
	switch {
	case IsFunction(name) || p.scope.Lookups[name] != nil:
		return Term{}, t.errorf("%s is a function: write %s(…)", name, name)
	case foreign[name] != "":
		return Term{}, t.errorf("unknown name %q: write %s", name, foreign[name])
	case name == "k":
		return Term{}, t.errorf(`unknown name "k": it is the step number only where there is a horizon`)
	}
	return Term{}, t.errorf("unknown name %q: %s", name, Advise(name, append(slices.Clip(p.scope.Names), "pi")))
}

// operand translates n, which must be of the wanted kind.
func (p *parser) operand(n ast.Node, want Kind) (phrase, error) {
	result, ok := p.done[n]
	if !ok {
		var err error
		if result, err = p.translate(n); err != nil {
			return result, err
		}
		p.done[n] = result
		at := p.span(result)
		p.g.attribute(result.Expr, p.text[at.from:at.to])
	}
	switch {
	case want == Number && result.Kind == Condition:
		return result, p.span(result).errorf("this is a condition, and a number is needed: write where(condition, 1, 0)")
	case want == Condition && result.Kind == Number:
		return result, p.span(result).errorf("this is a number, and a condition is needed: compare it, as in x > 0")
	}
	return p.enclose(result), nil
}

func (p *parser) span(s phrase) token {
	return token{from: p.tokens[s.first].from, to: p.tokens[s.last].to}
}

// enclose widens a phrase over the parentheses around it, which expr's tree leaves out.
func (p *parser) enclose(s phrase) phrase {
	for s.first > 0 && s.last+1 < len(p.tokens) && p.tokens[s.first-1].symbol == "(" && p.tokens[s.last+1].symbol == ")" {
		s.first, s.last = s.first-1, s.last+1
	}
	return s
}

func (p *parser) translate(n ast.Node) (phrase, error) {
	i := p.owners[n.Location().From]
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return phrase{Term: p.names[p.word(i)], first: i, last: i}, nil
	case *ast.IntegerNode:
		x, err := strconv.ParseFloat(strings.ReplaceAll(p.word(i), "−", "-"), 64)
		if err != nil {
			return phrase{}, p.tokens[i].errorf("the number is too large; write inf for infinity")
		}
		return phrase{Term: Term{Expr: p.g.Const(x)}, first: i, last: i}, nil
	case *ast.UnaryNode:
		s, err := p.combine(prefixes[n.Operator], n.Node)
		s.first = i
		return s, err
	case *ast.BinaryNode:
		return p.combine(infixes[n.Operator], n.Left, n.Right)
	case *ast.ConditionalNode:
		return p.conditional(n.Cond, n.Exp1, n.Exp2)
	case *ast.CallNode:
		s, err := p.call(i, n.Arguments)
		s.first, s.last = i, p.tokens[i+1].partner
		return s, err
	}
	return phrase{}, token{to: len(p.text)}.errorf("this is not a formula")
}

// An operator builds a term of one kind from operands of another.
type operator struct {
	operands, result Kind
	build            func(g *Graph, args []Expr) Expr
}

var prefixes = map[string]operator{
	"+": {Number, Number, func(_ *Graph, x []Expr) Expr { return x[0] }},
	"-": {Number, Number, direct(OpNeg)},
	"!": {Condition, Condition, func(g *Graph, x []Expr) Expr { return g.not(x[0]) }},
}

var infixes = map[string]operator{
	"+":  {Number, Number, direct(OpAdd)},
	"-":  {Number, Number, direct(OpSub)},
	"*":  {Number, Number, direct(OpMul)},
	"/":  {Number, Number, direct(OpDiv)},
	"^":  {Number, Number, direct(OpPow)},
	"<":  {Number, Condition, direct(OpLess)},
	"<=": {Number, Condition, direct(OpLessEq)},
	"==": {Number, Condition, direct(OpEqual)},
	">":  {Number, Condition, func(g *Graph, x []Expr) Expr { return g.apply(OpLess, x[1], x[0]) }},
	">=": {Number, Condition, func(g *Graph, x []Expr) Expr { return g.apply(OpLessEq, x[1], x[0]) }},
	"!=": {Number, Condition, func(g *Graph, x []Expr) Expr { return g.not(g.apply(OpEqual, x...)) }},
	"&&": {Condition, Condition, func(g *Graph, x []Expr) Expr { return g.and(x[0], x[1]) }},
	"||": {Condition, Condition, func(g *Graph, x []Expr) Expr { return g.or(x[0], x[1]) }},
}

func (p *parser) combine(o operator, operands ...ast.Node) (phrase, error) {
	result, args := phrase{first: len(p.tokens)}, make([]Expr, len(operands))
	for i, n := range operands {
		s, err := p.operand(n, o.operands)
		if err != nil {
			return s, err
		}
		args[i], result.first, result.last = s.Expr, min(result.first, s.first), s.last
	}
	result.Term = Term{o.build(p.g, args), o.result}
	return result, nil
}

func (p *parser) conditional(condition, then, otherwise ast.Node) (phrase, error) {
	c, err := p.operand(condition, Condition)
	if err != nil {
		return c, err
	}
	a, err := p.operand(then, Either)
	if err != nil {
		return a, err
	}
	b, err := p.operand(otherwise, a.Kind)
	return phrase{Term: Term{p.g.apply(OpSelect, c.Expr, a.Expr, b.Expr), a.Kind}, first: c.first, last: b.last}, err
}

// call translates a call of the function that token i names.
func (p *parser) call(i int, args []ast.Node) (phrase, error) {
	name, t := p.word(i), p.tokens[i]
	f, lookup := builtins[name], p.scope.Lookups[name]
	switch {
	case lookup != nil && len(args) != len(lookup.Axes):
		return phrase{}, t.errorf("lookup %s takes one argument for each axis, %d in all, and has %d here", name, len(lookup.Axes), len(args))
	case lookup != nil:
		f.build = func(g *Graph, x []Expr) Expr {
			n := newNode(OpLookup, x)
			n.lookup = lookup
			return g.build(n)
		}
	case f.build == nil:
		return phrase{}, p.notFunction(i)
	case !f.takes(len(args)):
		return phrase{}, t.errorf("wrong number of arguments: write %s(%s)", name, f.usage)
	case name == "where":
		return p.conditional(args[0], args[1], args[2])
	}
	return p.combine(operator{Number, Number, f.build}, args...)
}

func (p *parser) notFunction(i int) error {
	name, t, argument := p.word(i), p.tokens[i], p.word(i+2)
	switch known := slices.Contains(p.scope.Names, name) || constants[name] != 0; {
	case p.tokens[i+2].symbol == numberSymbol && slices.Contains(p.scope.Names, name+argument):
		return t.errorf("formulas have no indices: write %s%s for %s(%s)", name, argument, name, argument)
	case known:
		return t.errorf("%s is not a function, and takes no index: write %s alone, or %s*(…) to multiply", name, name, name)
	case foreign[name] != "":
		return t.errorf("unknown function %q: write %s", name, foreign[name])
	case p.tokens[i+2].symbol == numberSymbol && p.word(i+3) == ")" && len(name) == 1:
		return t.errorf("formulas have no indices: for %s(%s), write the name of that state or control", name, argument)
	}
	functions := slices.Concat(slices.Sorted(maps.Keys(p.scope.Lookups)), slices.Sorted(maps.Keys(builtins)))
	return t.errorf("unknown function %q: %s", name, Advise(name, functions))
}
