package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Lines should have about 120 columns. A few more are better than a break in an awkward place.
const (
	maxColumns = 125
	tabColumns = 4
)

const (
	crowdedHeader = "this header does something that its condition is not about; put that on a line of its own"
	eagerOr       = "cmp.Or makes this call even after an earlier error; check each error after its call"
)

type finding struct {
	line    int
	message string
}

func check(path string, source []byte) ([]finding, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var findings []finding
	// A raw string cannot be broken without changing it. Struct tags are raw strings too.
	inRawString := map[int]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		if message := judge(node); message != "" {
			findings = append(findings, finding{positions.Position(node.Pos()).Line, message})
		}
		first, last := unbreakableLines(positions, node)
		for line := first; line <= last; line++ {
			inRawString[line] = true
		}
		return true
	})
	for i, line := range strings.Split(string(source), "\n") {
		columns := utf8.RuneCountInString(line) + (tabColumns-1)*strings.Count(line, "\t")
		if columns > maxColumns && !inRawString[i+1] {
			findings = append(findings, finding{i + 1, fmt.Sprintf("%d columns; keep to about 120", columns)})
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return a.line - b.line })
	return findings, nil
}

// unbreakableLines returns the lines of a struct tag, or of a raw string that is long by itself. Else last is below first.
func unbreakableLines(positions *token.FileSet, node ast.Node) (first, last int) {
	if field, ok := node.(*ast.Field); ok && field.Tag != nil {
		line := positions.Position(field.Tag.Pos()).Line
		return line, line
	}
	literal, ok := node.(*ast.BasicLit)
	if !ok || !strings.HasPrefix(literal.Value, "`") || len(literal.Value) < 100 {
		return 0, -1
	}
	return positions.Position(literal.Pos()).Line, positions.Position(literal.End()).Line
}

// judge returns what is wrong with one node, or "".
func judge(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IfStmt:
		if node.Init != nil && !isAbout(node.Cond, node.Init) {
			return crowdedHeader
		}
	case *ast.SwitchStmt:
		if node.Init != nil && !declares(node.Init) {
			return crowdedHeader
		}
	case *ast.CallExpr:
		if isEagerOr(node) {
			return eagerOr
		}
	}
	return ""
}

func declares(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

// isAbout reports whether a statement only declares variables, or takes a call's results, for a condition to test.
func isAbout(condition ast.Expr, statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok {
		return false
	}
	_, isCall := assignment.Rhs[0].(*ast.CallExpr)
	if !declares(assignment) && (assignment.Tok != token.ASSIGN || len(assignment.Rhs) > 1 || !isCall) {
		return false
	}
	tested := map[string]bool{}
	ast.Inspect(condition, func(node ast.Node) bool {
		if expression, ok := node.(ast.Expr); ok {
			tested[types.ExprString(expression)] = true
		}
		return true
	})
	return slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return tested[types.ExprString(target)] })
}

var (
	errorName = regexp.MustCompile(`^(err|failure)`)
	// pureCall matches the functions that only make an error, or only return one that is already there.
	pureCall = regexp.MustCompile(`^(error|fault\.\w+|errors\.\w+|fmt\.Errorf|context\.Cause|.*\.Err)$`)
)

// isEagerOr reports whether a call is cmp.Or over an error, and then a call that may have effects.
func isEagerOr(call *ast.CallExpr) bool {
	if types.ExprString(call.Fun) != "cmp.Or" || len(call.Args) < 2 {
		return false
	}
	if !errorName.MatchString(types.ExprString(call.Args[0])) {
		return false
	}
	return slices.ContainsFunc(call.Args[1:], func(argument ast.Expr) bool {
		inner, ok := argument.(*ast.CallExpr)
		return ok && !pureCall.MatchString(types.ExprString(inner.Fun))
	})
}
