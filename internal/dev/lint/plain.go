package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// checkStatements holds one statement to one thing.
func (f *file) checkStatements() {
	for node := range ast.Preorder(f.File) {
		switch node := node.(type) {
		case *ast.IfStmt:
			f.checkInit(node.Init, node.Cond)
		case *ast.SwitchStmt:
			f.checkInit(node.Init, node)
		case *ast.AssignStmt:
			f.checkAssignment(node)
		case *ast.CompositeLit:
			if literal, ok := node.Type.(*ast.MapType); ok && types.ExprString(literal.Key) == "bool" {
				f.report(node, "a map[bool] stands in for an if")
			}
		case *ast.CallExpr:
			f.checkOr(node)
		}
	}
}

// checkInit allows a statement before a condition only if it sets, from one expression, a variable that is tested.
func (f *file) checkInit(init ast.Stmt, test ast.Node) {
	if init == nil {
		return
	}
	assignment, ok := init.(*ast.AssignStmt)
	if !ok || len(assignment.Rhs) > 1 || assignment.Tok != token.DEFINE && assignment.Tok != token.ASSIGN {
		f.report(init, "the statement before the condition belongs on a line of its own")
		return
	}
	for node := range ast.Preorder(test) {
		name, ok := node.(*ast.Ident)
		isName := func(set ast.Expr) bool { return types.ExprString(set) == name.Name }
		if ok && name.Pos() > init.End() && slices.ContainsFunc(assignment.Lhs, isName) {
			return
		}
	}
	f.report(init, "the condition does not test the variable that is set before it")
}

// mostValues is how many expressions one assignment may list, as in "x, y, z := 0, 0, 1".
const mostValues = 3

func (f *file) checkAssignment(assignment *ast.AssignStmt) {
	working := 0
	for _, value := range assignment.Rhs {
		if works(value, isTrivial) {
			working++
		}
	}
	if len(assignment.Rhs) > mostValues || working > 1 {
		f.report(assignment, "the assignment does several things: give each its own line")
	}
}

// checkOr finds a cmp.Or whose later calls all run, although it reads as if they waited for the earlier ones.
func (f *file) checkOr(call *ast.CallExpr) {
	if types.ExprString(call.Fun) != "cmp.Or" || len(call.Args) < 2 {
		return
	}
	if slices.ContainsFunc(call.Args[1:], func(value ast.Expr) bool { return works(value, isPure) }) {
		f.report(call, "cmp.Or makes every call, even after one has failed: use an if for each")
	}
}

// works reports whether evaluating the expression calls a function that is not excused.
func works(value ast.Expr, excused func(function string) bool) (found bool) {
	ast.Inspect(value, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && !excused(types.ExprString(call.Fun)) {
			found = true
		}
		_, deferred := node.(*ast.FuncLit)
		return !deferred
	})
	return found
}

var trivial = strings.Fields("len cap min max float32 float64 int int32 int64 uint32 uint64 byte string T math.Inf")

func isTrivial(function string) bool { return slices.Contains(trivial, function) }

// pure lists the functions that look only at a setting or at a value in hand.
var pure = strings.Fields(`cmp.Or cmp.Compare strings.Compare archive.Expect check.Confidence check.Fraction
	check.NonNegative check.Positive`)

func isPure(function string) bool {
	return isTrivial(function) || slices.Contains(pure, function) || strings.HasSuffix(function, ".Err")
}

// plainNumbers need no name in a comparison.
var plainNumbers = strings.Fields("0 1 2 0.5")

// checkThresholds finds the numbers outside a const declaration that have an exponent, or that are compared with.
func (f *file) checkThresholds() {
	bare := map[*ast.BasicLit]bool{}
	ast.Inspect(f.File, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.GenDecl:
			return node.Tok != token.CONST
		case *ast.BinaryExpr:
			if slices.Contains([]token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ}, node.Op) {
				markFactors(node.X, bare)
				markFactors(node.Y, bare)
			}
		case *ast.BasicLit:
			if bare[node] || node.Kind == token.FLOAT && strings.ContainsAny(node.Value, "eEpP") {
				f.report(node, "the threshold %s needs a name and a reason", node.Value)
			}
		}
		return true
	})
}

// markFactors marks a side of a comparison that is a number, or the numbers that scale it.
func markFactors(side ast.Expr, bare map[*ast.BasicLit]bool) {
	switch side := side.(type) {
	case *ast.BasicLit:
		isNumber := side.Kind == token.INT || side.Kind == token.FLOAT
		bare[side] = isNumber && !slices.Contains(plainNumbers, side.Value)
	case *ast.UnaryExpr:
		markFactors(side.X, bare)
	case *ast.BinaryExpr:
		if side.Op == token.MUL || side.Op == token.QUO || side.Op == token.SHL {
			markFactors(side.X, bare)
			markFactors(side.Y, bare)
		}
	}
}
