package adapter

import (
	"context"
	"slices"

	godap "github.com/google/go-dap"

	"slipway/launch/debug/gdb"
)

// SetFilters turns exception filters on or off. Those that changes lacks are as in the options.
func (d *Debugger) SetFilters(ctx context.Context, changes map[string]bool) error {
	if err := d.Ready(ctx); err != nil {
		return err
	}
	return d.conn.do(ctx, "setExceptionBreakpoints", d.filtersWith(changes))
}

// filtersWith returns the arguments of setExceptionBreakpoints. It passes over the filters of other debuggers.
func (d *Debugger) filtersWith(changes map[string]bool) object {
	filters := []string{}
	for name, on := range d.options.Filters {
		if changed, known := changes[name]; known {
			on = changed
		}
		if on {
			filters = append(filters, name)
		}
	}
	return object{"filters": filters}
}

// describeException fills in a stop at an exception in the thread that has this id.
func (d *Debugger) describeException(ctx context.Context, stop *gdb.Stop, threadID int) {
	info, err := ask[godap.ExceptionInfoResponseBody](ctx, d.conn, "exceptionInfo", object{"threadId": threadID})
	if err != nil {
		stop.Cause, stop.Text = "an exception", err.Error()
		return
	}
	stop.Cause, stop.Text = info.ExceptionId, info.ExceptionId+": "+info.Description
	stop.GoesOn = info.BreakMode != "unhandled"
	if stop.Top != nil {
		stop.Frame = max(slices.IndexFunc(stop.Top.Frames, func(frame gdb.Frame) bool { return frame.Own }), 0)
	}
}
