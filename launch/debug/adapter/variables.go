package adapter

import (
	"context"
	"strings"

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
	body, err := ask[godap.VariablesResponseBody](ctx, d.conn, "variables", object{"variablesReference": reference})
	var variables []gdb.Variable
	for _, v := range page(body.Variables, start, count) {
		variables = append(variables, gdb.Variable{
			Name:       v.Name,
			Value:      v.Value,
			Type:       v.Type,
			Expression: v.EvaluateName,
			Handle:     v.VariablesReference,
		})
	}
	return variables, err
}

// Assign gives one of a container's variables the value of an expression.
func (d *Debugger) Assign(ctx context.Context, in gdb.Container, name, value string) (gdb.Variable, error) {
	reference, err := d.reference(ctx, in)
	if err != nil {
		return gdb.Variable{}, err
	}
	arguments := object{"variablesReference": reference, "name": name, "value": value}
	v, err := ask[godap.SetVariableResponseBody](ctx, d.conn, "setVariable", arguments)
	return gdb.Variable{Name: name, Value: v.Value, Type: v.Type, Handle: v.VariablesReference}, err
}

// Evaluate returns the value of an expression in a frame. With mayCall, the text may also be a statement.
func (d *Debugger) Evaluate(ctx context.Context, at gdb.Place, text string, mayCall bool) (gdb.Variable, error) {
	frame, err := d.frameID(ctx, at)
	if err != nil {
		return gdb.Variable{}, err
	}
	arguments := object{"frameId": frame, "expression": text, "context": "hover"}
	if mayCall {
		arguments["context"] = "repl"
	}
	v, err := ask[godap.EvaluateResponseBody](ctx, d.conn, "evaluate", arguments)
	return gdb.Variable{Name: text, Value: v.Result, Type: v.Type, Expression: text, Handle: v.VariablesReference}, err
}
