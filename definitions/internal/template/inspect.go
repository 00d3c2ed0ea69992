package template

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template/parse"
)

// inspector passes over a parsed template once. It sends whatever an action
// prints through the printer, so that no template can forget to, and it notes
// the names that are read, so that a misspelt one is found at load time.
type inspector struct {
	names []string
	// rewriteTables names the tables that are given to the function rewrite.
	rewriteTables []string
	err           error
}

// list visits nodes. atRoot is false where "with" or "range" has moved the dot.
func (in *inspector) list(list *parse.ListNode, atRoot bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			in.pipe(node.Pipe, atRoot)
			if len(node.Pipe.Decl) == 0 {
				call := &parse.CommandNode{NodeType: parse.NodeCommand,
					Args: []parse.Node{parse.NewIdentifier(printerName)}}
				node.Pipe.Cmds = append(node.Pipe.Cmds, call)
			}
		case *parse.IfNode:
			in.branch(&node.BranchNode, atRoot, atRoot)
		case *parse.WithNode:
			in.branch(&node.BranchNode, atRoot, false)
		case *parse.RangeNode:
			in.branch(&node.BranchNode, atRoot, false)
		case *parse.TemplateNode:
			in.err = errors.New(`"template" is not supported; name the shared part under [values]`)
		}
	}
}

func (in *inspector) branch(node *parse.BranchNode, atRoot, bodyAtRoot bool) {
	in.pipe(node.Pipe, atRoot)
	in.list(node.List, bodyAtRoot)
	in.list(node.ElseList, atRoot)
}

func (in *inspector) pipe(pipe *parse.PipeNode, atRoot bool) {
	for position, command := range pipe.Cmds {
		arguments := command.Args
		if name, ok := arguments[0].(*parse.IdentifierNode); ok {
			arguments = arguments[1:]
			in.checkCall(name.Ident, arguments, min(position, 1))
		}
		for _, argument := range arguments {
			in.argument(argument, atRoot)
		}
	}
}

func (in *inspector) argument(node parse.Node, atRoot bool) {
	switch node := node.(type) {
	case *parse.FieldNode:
		if atRoot {
			in.names = append(in.names, strings.Join(node.Ident, "."))
		}
	case *parse.VariableNode:
		if node.Ident[0] == "$" && len(node.Ident) > 1 {
			in.names = append(in.names, strings.Join(node.Ident[1:], "."))
		}
	case *parse.IdentifierNode:
		in.checkCall(node.Ident, nil, 0)
	case *parse.ChainNode:
		in.argument(node.Node, atRoot)
	case *parse.PipeNode:
		in.pipe(node, atRoot)
	}
}

func (in *inspector) checkCall(name string, arguments []parse.Node, piped int) {
	known, ok := functions[name]
	switch given := len(arguments) + piped; {
	case !ok || known.arguments == anyNumber:
	case known.arguments != given:
		in.err = fmt.Errorf("%s takes %d arguments, not %d", name, known.arguments, given)
	case name == "rewrite":
		if field, isField := arguments[0].(*parse.FieldNode); isField && IsTableName(strings.Join(field.Ident, ".")) {
			in.rewriteTables = append(in.rewriteTables, field.Ident[1])
		}
	case known.takesPattern:
		if pattern, isLiteral := arguments[0].(*parse.StringNode); isLiteral {
			if _, err := regexp.Compile(pattern.Text); err != nil {
				in.err = fmt.Errorf("%s: %w", name, err)
			}
		}
	}
}
