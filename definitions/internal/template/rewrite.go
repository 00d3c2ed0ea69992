package template

import (
	"errors"
	"fmt"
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
		if name, ok := command.Args[0].(*parse.IdentifierNode); ok {
			r.checkCall(name.Ident, len(command.Args)-1+min(position, 1))
		}
		for _, argument := range command.Args {
			switch argument := argument.(type) {
			case *parse.FieldNode:
				if atRoot {
					r.names = append(r.names, strings.Join(argument.Ident, "."))
				}
			case *parse.VariableNode:
				if argument.Ident[0] == "$" && len(argument.Ident) > 1 {
					r.names = append(r.names, strings.Join(argument.Ident[1:], "."))
				}
			case *parse.PipeNode:
				r.pipe(argument, atRoot)
			}
		}
	}
}

func (r *rewriter) checkCall(name string, given int) {
	if known, ok := functions[name]; ok && known.arguments != anyNumber && known.arguments != given {
		r.err = fmt.Errorf("%s takes %d arguments, not %d", name, known.arguments, given)
	}
}
