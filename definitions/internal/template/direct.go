package template

import (
	"slices"
	"text/template/parse"
)

// directCall returns a way around text/template for a template such as {{match `x` .name}}, or nil
// for any other. Its reflection would be a fifth of all that Slipway does while it watches many jobs.
func directCall(root *parse.ListNode, printer func(any) (string, error)) func(Data) (string, error) {
	if len(root.Nodes) != 1 {
		return nil
	}
	action, ok := root.Nodes[0].(*parse.ActionNode)
	if !ok || len(action.Pipe.Decl) > 0 || len(action.Pipe.Cmds) != 1 {
		return nil
	}
	words := action.Pipe.Cmds[0].Args
	name, isCall := words[0].(*parse.IdentifierNode)
	field, isField := words[len(words)-1].(*parse.FieldNode)
	if !isCall || !isField || len(field.Ident) != 1 {
		return nil
	}
	// Arithmetic may panic, which only text/template catches.
	f := functions[name.Ident]
	if !f.takesPattern && f.arguments != 1 {
		return nil
	}
	var literals []any
	for _, word := range words[1 : len(words)-1] {
		literal, ok := word.(*parse.StringNode)
		if !ok {
			return nil
		}
		literals = append(literals, literal.Text)
	}
	return func(data Data) (string, error) {
		value, err := f.apply(append(slices.Clip(literals), data[field.Ident[0]])...)
		if err != nil {
			return "", err
		}
		return printer(value)
	}
}
