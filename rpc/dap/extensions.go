package dap

import (
	"reflect"

	"slipway/launch/debug"
)

// Extension is a request or an event that Slipway adds to the Debug Adapter Protocol. An event's body is its Params.
type Extension struct {
	Name, Summary  string
	Params, Result reflect.Type
}

type jobEvent struct {
	ID string `json:"id"`
}

type inputEvent struct {
	Rank int `json:"rank"`
}

// Requests lists Slipway's own requests. Params and Result are nil where there are none.
func Requests() []Extension {
	return []Extension{
		{"slipway/ranks", "What the ranks are doing, with equal ones merged.",
			nil, reflect.TypeFor[debug.RankStates]()},
		{"slipway/watchRanks", "Asks for the event slipway/ranks. It needs no session, and outlasts a restart.",
			nil, nil},
		{"slipway/values", "The value of an expression in several ranks, with equal ones merged.",
			reflect.TypeFor[valuesArguments](), reflect.TypeFor[debug.MergedValues]()},
		{"slipway/stacks", "Where ranks are, with equal stacks merged. It works while they run.",
			reflect.TypeFor[stacksArguments](), reflect.TypeFor[debug.Stacks]()},
		{"slipway/focus", "Chooses the ranks that continue, step, pause and the console act on, and returns those of " +
			"them that are under the debugger.", reflect.TypeFor[rankChoice](), reflect.TypeFor[rankChoice]()},
		{"slipway/input", "Adds to the standard input of rank 0.", reflect.TypeFor[inputArguments](), nil},
	}
}

// Events lists Slipway's own events.
func Events() []Extension {
	return []Extension{
		{"slipway/job", "The session's job.", reflect.TypeFor[jobEvent](), nil},
		{"slipway/allocation", "Where a launch with useAllocation runs, if its manager has a running allocation.",
			reflect.TypeFor[allocationEvent](), nil},
		{"slipway/ranks", "After slipway/watchRanks: the ranks now, and then after each burst of changes.",
			reflect.TypeFor[debug.RankStates](), nil},
		{"slipway/input", "A rank waits for its standard input.", reflect.TypeFor[inputEvent](), nil},
	}
}
