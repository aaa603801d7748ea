package ranking

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/millrace/millrace/internal/base/fault"
)

// The limits of an expression. With no loops, they bound its cost.
const (
	MaxScoreBytes = 2000
	// MaxNodes counts its values, names, operators and calls.
	MaxNodes = 200
	// MaxMetaReads is apart, as each may scan all of a post's meta.
	MaxMetaReads = 16
)

var (
	arithmetic = []string{"+", "-", "*", "/", "^", "**", "<", "<=", ">", ">="}
	logic      = []string{"&&", "||", "!", "and", "or", "not"}
	// otherOperators take values of any type.
	otherOperators = []string{"==", "!=", "??", "in"}
)

// Compile checks an expression, and refuses a bad one with the reason.
func Compile(name, score string) (*Ranking, error) {
	r := &Ranking{Name: name, Score: score}
	if err := r.compile(); err != nil {
		if at, ok := errors.AsType[*file.Error](err); ok {
			err = fmt.Errorf("%s, at line %d, column %d", at.Message, at.Line, at.Column+1)
		}
		return nil, fault.New(fault.Invalid, "invalid_ranking", "The score cannot be used: %v.", err)
	}
	return r, nil
}

func (r *Ranking) compile() error {
	if strings.TrimSpace(r.Score) == "" {
		return errors.New(`it is empty; write one such as "reactions * decay_exp(age, 6 * hour)"`)
	}
	if len(r.Score) > MaxScoreBytes {
		return fmt.Errorf("it is past the limit of %d bytes", MaxScoreBytes)
	}
	tree, err := parser.Parse(r.Score)
	if err != nil {
		return err
	}
	var c checker
	ast.Walk(&tree.Node, &c)
	switch {
	case c.err != nil:
		return c.err
	case c.nodes > MaxNodes:
		return fmt.Errorf("it is past the limit of %d values, names, operators and calls", MaxNodes)
	case c.metaReads > MaxMetaReads:
		return fmt.Errorf("it reads meta more than the limit of %d times", MaxMetaReads)
	}
	r.Needs = c.needs
	// Only a struct, and not a pointer to one, has its fields found when compiling and not for each post.
	options := append(functions(), expr.Env(variables{}), expr.Patch(metaRewriter{}), expr.Optimize(false))
	if r.program, err = expr.Compile(r.Score, options...); err != nil {
		return err
	}
	// A trial shows what the types do not, such as a branch that gives no number.
	result, err := expr.Run(r.program, newVariables())
	if err != nil {
		return err
	}
	switch result.(type) {
	case int, float64:
		return nil
	case nil:
		if isFromMeta(r.program.Node()) {
			return nil
		}
	}
	return errors.New("it must give a number")
}

// checker allows only what takes constant time, and notes what an expression reads.
type checker struct {
	needs            Needs
	nodes, metaReads int
	err              error
}

func (c *checker) refuse(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// Visit implements ast.Visitor.
func (c *checker) Visit(node *ast.Node) {
	c.nodes++
	switch n := (*node).(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.StringNode, *ast.NilNode:
	case *ast.ConditionalNode, *ast.ChainNode, *ast.ArrayNode, *ast.UnaryNode:
	case *ast.IdentifierNode:
		c.noteName(n.Value)
	case *ast.MemberNode:
		name, isNamed := n.Property.(*ast.StringNode)
		if !isNamed {
			c.refuse("a field must be named, as in meta.boost, and %s is not", n)
			return
		}
		c.needs.kinds = c.needs.kinds || name.Value == "reactions"
		c.needs.AuthorPosts = c.needs.AuthorPosts || name.Value == "posts"
	case *ast.BinaryNode:
		if !slices.Contains(slices.Concat(arithmetic, logic, otherOperators), n.Operator) {
			c.refuse("the operator %s is not allowed", n.Operator)
		} else if _, isList := n.Right.(*ast.ArrayNode); n.Operator == "in" && !isList {
			c.refuse(`"in" needs a list that is written out, as in meta.kind in ["a", "b"]`)
		}
	case *ast.BuiltinNode:
		c.checkFunction(n.Name)
	case *ast.CallNode:
		c.checkFunction(n.Callee.String())
	case *ast.PredicateNode, *ast.PointerNode:
		c.refuse("it may have no loops")
	default:
		c.refuse("only arithmetic, comparisons, conditions and calls are allowed, and %.40s is none of those", n)
	}
}

func (c *checker) noteName(name string) {
	switch name {
	case "meta":
		c.needs.Meta = true
		c.metaReads++
	case "author":
		c.needs.Author = true
	case "following":
		c.needs.Following = true
	}
	if strings.HasPrefix(name, "_") || strings.HasPrefix(name, "$") {
		c.refuse("unknown name %s", name)
	}
}

func (c *checker) checkFunction(name string) {
	allowed := slices.Concat(builtins, slices.Sorted(maps.Keys(maths)), slices.Sorted(maps.Keys(decays)))
	if !slices.Contains(allowed, name) {
		c.refuse("there is no function %.40s; use %s", name, strings.Join(allowed, ", "))
	}
}

// metaRewriter makes an expression safe for posts whose meta lacks a field, or has another type there. Such a field is
// zero in arithmetic and false in a condition.
type metaRewriter struct{}

// Visit implements ast.Visitor. It gets a node's children before the node.
func (metaRewriter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.MemberNode:
		if name, isName := n.Node.(*ast.IdentifierNode); isName && name.Value == "meta" || isFromMeta(n.Node) {
			ast.Patch(node, callOf(fieldFunction, n.Node, n.Property))
		}
	case *ast.UnaryNode:
		convertFor(n.Operator, &n.Node)
	case *ast.BinaryNode:
		convertFor(n.Operator, &n.Left, &n.Right)
	case *ast.ConditionalNode:
		convert(truthFunction, &n.Cond)
	case *ast.BuiltinNode:
		for i := range n.Arguments {
			convert(numberFunction, &n.Arguments[i])
		}
	}
}

func convertFor(operator string, operands ...*ast.Node) {
	for _, operand := range operands {
		if slices.Contains(arithmetic, operator) {
			convert(numberFunction, operand)
		} else if slices.Contains(logic, operator) {
			convert(truthFunction, operand)
		}
	}
}

func convert(function string, node *ast.Node) {
	if isFromMeta(*node) {
		ast.Patch(node, callOf(function, *node))
	}
}

func callOf(function string, args ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: args}
}

// isFromMeta reports whether a rewritten node may give a field of meta as it stands.
func isFromMeta(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.CallNode:
		return n.Callee.String() == fieldFunction
	case *ast.ChainNode:
		return isFromMeta(n.Node)
	case *ast.ConditionalNode:
		return isFromMeta(n.Exp1) || isFromMeta(n.Exp2)
	case *ast.BinaryNode:
		return n.Operator == "??" && (isFromMeta(n.Left) || isFromMeta(n.Right))
	default:
		return false
	}
}
