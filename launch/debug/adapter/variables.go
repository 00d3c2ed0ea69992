package adapter

import (
	"cmp"
	"context"
	"strings"
	"unicode"
	"unicode/utf16"

	godap "github.com/google/go-dap"

	"slipway/launch/debug/gdb"
)

// reference returns the adapter's reference to a container. It is 0 for a scope that the adapter lacks.
func (d *Debugger) reference(ctx context.Context, in gdb.Container) (int, error) {
	if in.Handle != 0 {
		_, err := d.stoppedThread(0)
		return in.Handle, err
	}
	frame, err := d.frameID(ctx, in.Place)
	if err != nil {
		return 0, err
	}
	body, err := ask[godap.ScopesResponseBody](ctx, d.conn, "scopes", object{"frameId": frame})
	for _, scope := range body.Scopes {
		if strings.EqualFold(scope.Name, string(in.Scope)) {
			return scope.VariablesReference, nil
		}
	}
	return 0, err
}

// Variables returns count of those in a container, or with 0 all, from the one with the index start.
func (d *Debugger) Variables(ctx context.Context, in gdb.Container, start, count int) ([]gdb.Variable, error) {
	reference, err := d.reference(ctx, in)
	if err != nil || reference == 0 {
		return nil, err
	}
	arguments := object{"variablesReference": reference, "format": format(ctx)}
	body, err := ask[godap.VariablesResponseBody](ctx, d.conn, "variables", arguments)
	var variables []gdb.Variable
	for _, v := range page(body.Variables, start, count) {
		variables = append(variables, gdb.Variable{
			Name:       v.Name,
			Value:      v.Value,
			Type:       v.Type,
			Expression: v.EvaluateName,
			Handle:     v.VariablesReference,
			Argument:   in.Scope == gdb.Locals && v.PresentationHint != nil && v.PresentationHint.Kind == "argument",
		})
	}
	return variables, err
}

// Assign gives one of a container's variables the value of an expression.
// If the container is only a Place, the name is an expression too.
func (d *Debugger) Assign(ctx context.Context, in gdb.Container, name, value string) (gdb.Variable, error) {
	if in.Handle == 0 && in.Scope == "" {
		return d.assignExpression(ctx, in.Place, name, value)
	}
	reference, err := d.reference(ctx, in)
	if err != nil {
		return gdb.Variable{}, err
	}
	arguments := object{"variablesReference": reference, "name": name, "value": value, "format": format(ctx)}
	v, err := ask[godap.SetVariableResponseBody](ctx, d.conn, "setVariable", arguments)
	return gdb.Variable{Name: name, Value: v.Value, Type: v.Type, Handle: v.VariablesReference}, err
}

func (d *Debugger) assignExpression(ctx context.Context, at gdb.Place, text, value string) (gdb.Variable, error) {
	frame, err := d.frameID(ctx, at)
	if err != nil {
		return gdb.Variable{}, err
	}
	arguments := object{"frameId": frame, "expression": text, "value": value, "format": format(ctx)}
	v, err := ask[godap.SetExpressionResponseBody](ctx, d.conn, "setExpression", arguments)
	return gdb.Variable{Name: text, Value: v.Value, Type: v.Type, Expression: text, Handle: v.VariablesReference}, err
}

func format(ctx context.Context) godap.ValueFormat {
	return godap.ValueFormat{Hex: gdb.FormatOf(ctx).Hex}
}

// CompleteExpression proposes ends for the name with which a text ends.
func (d *Debugger) CompleteExpression(ctx context.Context, at gdb.Place, typed string) ([]gdb.Completion, error) {
	frame, err := d.frameID(ctx, at)
	if err != nil {
		return nil, err
	}
	arguments := object{"frameId": frame, "text": typed, "column": len(utf16.Encode([]rune(typed))) + 1}
	body, err := ask[godap.CompletionsResponseBody](ctx, d.conn, "completions", arguments)
	word := typed[len(strings.TrimRightFunc(typed, isNameCharacter)):]
	var found []gdb.Completion
	for _, target := range body.Targets {
		if text := cmp.Or(target.Text, target.Label); strings.HasPrefix(text, word) {
			found = append(found, gdb.Completion{Text: text, Length: len(word)})
		}
	}
	return found, err
}

func isNameCharacter(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }

// Evaluate returns the value of an expression in a frame. With mayCall, the text may also be a statement.
func (d *Debugger) Evaluate(ctx context.Context, at gdb.Place, text string, mayCall bool) (gdb.Variable, error) {
	frame, err := d.frameID(ctx, at)
	if err != nil {
		return gdb.Variable{}, err
	}
	arguments := object{"frameId": frame, "expression": text, "context": "hover", "format": format(ctx)}
	if mayCall {
		arguments["context"] = "repl"
	}
	v, err := ask[godap.EvaluateResponseBody](ctx, d.conn, "evaluate", arguments)
	return gdb.Variable{Name: text, Value: v.Result, Type: v.Type, Expression: text, Handle: v.VariablesReference}, err
}
