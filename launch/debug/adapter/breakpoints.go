package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	godap "github.com/google/go-dap"

	"slipway/launch/debug/gdb"
)

// functions is the name of the group of function breakpoints. Every other group is named by its file.
const functions = ""

// placement is a group of breakpoints that the adapter has, with its ids for them.
type placement struct {
	wanted []gdb.Breakpoint
	ids    []int
}

// SetBreakpoints replaces all breakpoints. A group that is unchanged is left alone, and so keeps its counts of hits.
func (d *Debugger) SetBreakpoints(ctx context.Context, all []gdb.Breakpoint) ([]gdb.Placed, error) {
	if err := d.Ready(ctx); err != nil {
		return nil, err
	}
	d.placing.Lock()
	defer d.placing.Unlock()
	groups := map[string][]gdb.Breakpoint{}
	for name := range d.requested {
		groups[name] = nil
	}
	var states []gdb.Placed
	for _, b := range all {
		name, err := d.groupOf(b)
		if err != nil {
			states = append(states, gdb.Placed{ID: b.ID, Message: err.Error(), Failed: true})
			continue
		}
		groups[name] = append(groups[name], b)
	}
	for name, wanted := range groups {
		if !reflect.DeepEqual(wanted, d.requested[name].wanted) {
			if err := d.place(ctx, name, wanted); err != nil {
				return nil, err
			}
		}
		d.mu.Lock()
		for _, id := range d.requested[name].ids {
			states = append(states, d.breakpoints[id])
		}
		d.mu.Unlock()
	}
	return states, nil
}

func (d *Debugger) groupOf(b gdb.Breakpoint) (string, error) {
	switch {
	case b.Printf != "":
		return "", errors.New("its debugger has no printf; give a log message, with each value as {expression}")
	case b.Function != "":
		return functions, nil
	case len(b.Files) == 0:
		return "", errors.New("its debugger stops only at lines and functions")
	}
	for _, name := range b.Files {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return filepath.Abs(name)
		}
	}
	// The name may be only the end of a path.
	name := b.Files[len(b.Files)-1]
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, source := range slices.Sorted(maps.Keys(d.sources)) {
		if strings.HasSuffix(source, "/"+name) {
			return source, nil
		}
	}
	return "", fmt.Errorf("the rank has no file %s; give its path from cwd, or say in sourceMap where it is", name)
}

// place has the adapter replace one group.
func (d *Debugger) place(ctx context.Context, group string, wanted []gdb.Breakpoint) error {
	list := make([]object, len(wanted))
	for i, b := range wanted {
		list[i] = requestFor(b)
	}
	command, arguments := "setFunctionBreakpoints", object{"breakpoints": list}
	if group != functions {
		command, arguments["source"] = "setBreakpoints", object{"path": group}
	}
	body, err := ask[godap.SetBreakpointsResponseBody](ctx, d.conn, command, arguments)
	if err != nil {
		return err
	}
	if len(body.Breakpoints) != len(wanted) {
		return fmt.Errorf("its debugger has answered for %d of %d breakpoints", len(body.Breakpoints), len(wanted))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range d.requested[group].ids {
		delete(d.breakpoints, id)
	}
	placed := placement{wanted: wanted}
	for i, answer := range body.Breakpoints {
		placed.ids = append(placed.ids, answer.Id)
		d.breakpoints[answer.Id] = updated(gdb.Placed{ID: wanted[i].ID, File: group}, answer)
	}
	d.requested[group] = placed
	return nil
}

func requestFor(b gdb.Breakpoint) object {
	request := object{"line": b.Line}
	if b.Function != "" {
		request = object{"name": b.Function}
	}
	if b.Condition != "" {
		request["condition"] = b.Condition
	}
	if b.Skip > 0 {
		request["hitCondition"] = fmt.Sprint("> ", b.Skip)
	}
	if b.Log != "" {
		request["logMessage"] = b.Log
	}
	return request
}

func updated(state gdb.Placed, news godap.Breakpoint) gdb.Placed {
	state.Verified, state.Message, state.Line = news.Verified, news.Message, news.Line
	return state
}

// changed passes on the adapter's news of a breakpoint.
func (d *Debugger) changed(news godap.Breakpoint) {
	d.mu.Lock()
	state, known := d.breakpoints[news.Id]
	state = updated(state, news)
	if known {
		d.breakpoints[news.Id] = state
	}
	d.mu.Unlock()
	if known {
		d.event(gdb.Event{Placed: &state})
	}
}

// sessionIDs returns the session's ids of some of the adapter's breakpoints.
func (d *Debugger) sessionIDs(own []int) (ids []int) {
	// The answer that names them may be on its way.
	d.placing.Lock()
	defer d.placing.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range own {
		if state, known := d.breakpoints[id]; known {
			ids = append(ids, state.ID)
		}
	}
	return ids
}

// placedAtTop returns the breakpoints on the line of a stack's first frame, since an adapter need not name its hits.
func (d *Debugger) placedAtTop(stack *gdb.Stack) (ids []int) {
	if stack == nil || len(stack.Frames) == 0 {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, state := range d.breakpoints {
		if top := stack.Frames[0]; state.Verified && state.File == top.File && state.Line == top.Line {
			ids = append(ids, state.ID)
		}
	}
	slices.Sort(ids)
	return ids
}
