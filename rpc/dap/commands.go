package dap

import (
	"encoding/json"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
)

// handler starts a request. It returns nil if it has seen to the reply.
type handler func(*request) work

// handlers holds the handler of each command.
var handlers = map[string]handler{
	"initialize":        with(initialize),
	"launch":            (*request).launch,
	"attach":            (*request).attach,
	"configurationDone": inSession(configurationDone),
	"restart":           with(restart),
	"terminate":         (*request).terminate,
	"cancel":            with(cancel),

	"setBreakpoints":            inSession(setBreakpoints),
	"setFunctionBreakpoints":    inSession(setFunctionBreakpoints),
	"setInstructionBreakpoints": inSession(setInstructionBreakpoints),
	"setExceptionBreakpoints":   with(setExceptionBreakpoints),
	"dataBreakpointInfo":        inSession(dataBreakpointInfo),
	"setDataBreakpoints":        inSession(setDataBreakpoints),

	"continue": inSession(move(gdb.Continue, gdb.Continue)),
	"next":     inSession(move(gdb.Next, gdb.NextInstruction)),
	"stepIn":   inSession(move(gdb.Step, gdb.StepInstruction)),
	"stepOut":  inSession(move(gdb.Finish, gdb.Finish)),
	"pause":    inSession(pause),

	"threads":       (*request).threads,
	"stackTrace":    inSession(stackTrace),
	"exceptionInfo": inSession(exceptionInfo),
	"source":        inSession(source),
	"disassemble":   inSession(disassemble),
	"scopes":        inSession(scopes),
	"variables":     inSession(variables),
	"setVariable":   inSession(setVariable),
	"setExpression": inSession(setExpression),
	"readMemory":    inSession(readMemory),
	"evaluate":      inSession(evaluate),
	"completions":   inSession(completions),

	"slipway/ranks":      inSession(rankStates),
	"slipway/watchRanks": (*request).watchRanks,
	"slipway/values":     inSession(mergedValues),
	"slipway/stacks":     inSession(mergedStacks),
	"slipway/focus":      inSession(focus),
	"slipway/input":      inSession(input),
}

// with decodes a request's arguments.
func with[A any](handle func(*request, *A) work) handler {
	return func(r *request) work {
		arguments := new(A)
		if len(r.Arguments) > 0 {
			if err := json.Unmarshal(r.Arguments, arguments); err != nil {
				return done(nil, fault.New(fault.Invalid, "the arguments of %s cannot be read: %w", r.Command, err))
			}
		}
		return handle(r, arguments)
	}
}

// inSession is with for a request that needs ranks.
func inSession[A any](handle func(*request, *session, *A) work) handler {
	return with(func(r *request, arguments *A) work {
		c := r.currentSession()
		if c == nil {
			return done(nil, fault.New(fault.Conflict,
				"%s needs a session; send launch or attach first, and wait for the event initialized", r.Command))
		}
		return handle(r, c, arguments)
	})
}

func initialize(r *request, _ *struct{}) work {
	r.mu.Lock()
	// What the client leaves out keeps its default.
	_ = json.Unmarshal(r.Arguments, &r.client)
	r.mu.Unlock()
	r.reply(godap.Capabilities{
		ExceptionBreakpointFilters:            exceptionFilters(r.launches.Sessions.Filters()),
		SupportsConfigurationDoneRequest:      true,
		SupportsFunctionBreakpoints:           true,
		SupportsConditionalBreakpoints:        true,
		SupportsHitConditionalBreakpoints:     true,
		SupportsLogPoints:                     true,
		SupportsInstructionBreakpoints:        true,
		SupportsEvaluateForHovers:             true,
		SupportsSetVariable:                   true,
		SupportsExceptionInfoRequest:          true,
		SupportsDelayedStackTraceLoading:      true,
		SupportsDisassembleRequest:            true,
		SupportsSteppingGranularity:           true,
		SupportsSingleThreadExecutionRequests: true,
		SupportsRestartRequest:                true,
		SupportTerminateDebuggee:              true,
		SupportsCancelRequest:                 true,
		SupportsClipboardContext:              true,
		SupportsSetExpression:                 true,
		SupportsValueFormattingOptions:        true,
		SupportsReadMemoryRequest:             true,
		SupportsDataBreakpoints:               true,
		SupportsCompletionsRequest:            true,
		CompletionTriggerCharacters:           []string{".", ">", "%"},
	}, nil)
	return nil
}

func cancel(r *request, a *godap.CancelArguments) work {
	r.mu.Lock()
	named := r.pending[a.RequestId]
	r.mu.Unlock()
	if a.ProgressId != "" {
		r.cancelStarts()
	} else if named != nil {
		named.cancel()
	}
	return done(nil, nil)
}
