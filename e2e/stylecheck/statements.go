package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// checkStatements reports statements that do more than one thing.
func checkStatements(file *ast.File) []violation {
	const headerMessage = "the header has a side effect: move the assignment or call to its own line"
	const tupleMessage = "several values are assigned at once: write one statement for each"
	var violations []violation
	reportViolation := func(node ast.Node, isViolation bool, message string) {
		if isViolation {
			violations = append(violations, violation{node.Pos(), message})
		}
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.IfStmt:
			reportViolation(node, isSideEffect(node.Init), headerMessage)
		case *ast.SwitchStmt:
			reportViolation(node, isSideEffect(node.Init), headerMessage)
		case *ast.AssignStmt:
			reportViolation(node, len(node.Rhs) > 1 && !isSwap(node), tupleMessage)
		case *ast.ValueSpec:
			reportViolation(node, len(node.Values) > 1, tupleMessage)
		}
	}
	return violations
}

// isSideEffect reports whether the init statement of a header, which may be nil, is anything but a declaration.
func isSideEffect(init ast.Stmt) bool {
	assignment, isAssignment := init.(*ast.AssignStmt)
	return init != nil && (!isAssignment || assignment.Tok != token.DEFINE)
}

func isSwap(assignment *ast.AssignStmt) bool {
	isEqual := func(a, b ast.Expr) bool { return types.ExprString(a) == types.ExprString(b) }
	return len(assignment.Rhs) == 2 && isEqual(assignment.Lhs[0], assignment.Rhs[1]) && isEqual(assignment.Lhs[1], assignment.Rhs[0])
}
