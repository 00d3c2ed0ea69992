package relayplan

import (
	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/debug/adapter"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/tool"
)

// ForAdapter is New for a debugger that runs within the program's processes.
func ForAdapter(debugger *tool.Tool, scope *definitions.Scope, parts definitions.RelayParts) (relay.Plan, error) {
	if debugger.Mode != relay.Session {
		return relay.Plan{}, fault.At("debug.mode",
			"%s has only the mode session; leave out debug.tool to get %s", debugger.Name, tool.DefaultDebugger)
	}
	arguments, err := scope.AdapterArguments()
	if err != nil {
		return relay.Plan{}, err
	}
	catching, err := Catching(&debugger.Relay, parts)
	if err != nil {
		return relay.Plan{}, err
	}
	options := adapter.Options{Arguments: arguments, Filters: catching.Filters}
	return relay.Plan{
		Mode:    debugger.Mode,
		Ranks:   debugger.Ranks,
		Grace:   parts.Grace,
		Adapter: &relay.AdapterPlan{Options: options},
	}, nil
}
