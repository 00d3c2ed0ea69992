package template

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template/parse"
)

// rewriter passes over a parsed template once. It sends whatever an action
// prints through the printer, so that no template can forget to, and it notes
// the names that are read, so that a misspelt one is found at load time.
type rewriter struct {
	names []string
	err   error
}

// list visits nodes. atRoot is false where "with" or "range" has moved the dot.
func (r *rewriter) list(list *parse.ListNode, atRoot bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			r.pipe(node.Pipe, atRoot)
			if len(node.Pipe.Decl) == 0 {
				call := &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier(printerName)}}
				node.Pipe.Cmds = append(node.Pipe.Cmds, call)
			}
		case *parse.IfNode:
			r.branch(&node.BranchNode, atRoot, atRoot)
		case *parse.WithNode:
			r.branch(&node.BranchNode, atRoot, false)
		case *parse.RangeNode:
			r.branch(&node.BranchNode, atRoot, false)
		case *parse.TemplateNode:
			r.err = errors.New(`"template" is not supported; name the shared part under [values]`)
		}
	}
}

func (r *rewriter) branch(node *parse.BranchNode, atRoot, bodyAtRoot bool) {
	r.pipe(node.Pipe, atRoot)
	r.list(node.List, bodyAtRoot)
	r.list(node.ElseList, atRoot)
}

func (r *rewriter) pipe(pipe *parse.PipeNode, atRoot bool) {
	for position, command := range pipe.Cmds {
		arguments := command.Args
		if name, ok := arguments[0].(*parse.IdentifierNode); ok {
			arguments = arguments[1:]
			r.checkCall(name.Ident, arguments, min(position, 1))
		}
		for _, argument := range arguments {
			r.argument(argument, atRoot)
		}
	}
}

func (r *rewriter) argument(node parse.Node, atRoot bool) {
	switch node := node.(type) {
	case *parse.FieldNode:
		if atRoot {
			r.names = append(r.names, strings.Join(node.Ident, "."))
		}
	case *parse.VariableNode:
		if node.Ident[0] == "$" && len(node.Ident) > 1 {
			r.names = append(r.names, strings.Join(node.Ident[1:], "."))
		}
	case *parse.IdentifierNode:
		r.checkCall(node.Ident, nil, 0)
	case *parse.ChainNode:
		r.argument(node.Node, atRoot)
	case *parse.PipeNode:
		r.pipe(node, atRoot)
	}
}

func (r *rewriter) checkCall(name string, arguments []parse.Node, piped int) {
	known, ok := functions[name]
	switch given := len(arguments) + piped; {
	case !ok || known.arguments == anyNumber:
	case known.arguments != given:
		r.err = fmt.Errorf("%s takes %d arguments, not %d", name, known.arguments, given)
	case known.takesPattern:
		if pattern, isLiteral := arguments[0].(*parse.StringNode); isLiteral {
			if _, err := regexp.Compile(pattern.Text); err != nil {
				r.err = fmt.Errorf("%s: %w", name, err)
			}
		}
	}
}
