package tool

import (
	"cmp"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
)

// DebugKeys are the keys of debug that every debugger has.
type DebugKeys struct {
	Mode  relay.Mode  `json:"mode,omitempty"`
	Ranks rankset.Set `json:"ranks,omitempty"`
}

func isDebugKey(key string) bool {
	_, err := document.Choose(key, []string{"mode", "ranks"})
	return err == nil
}

// takeDebugKeys moves the DebugKeys out of the tool's attributes.
func (t *Tool) takeDebugKeys() fault.Problems {
	given := map[string]any{}
	for key, value := range t.attributes {
		if isDebugKey(key) {
			given[key] = value
			delete(t.attributes, key)
		}
	}
	problems := document.Decode(given, &t.DebugKeys)
	t.Mode = cmp.Or(t.Mode, relay.Session)
	return problems.Under("debug")
}

// Debugs reports whether the tool is a debugger. t may be nil.
func (t *Tool) Debugs() bool { return t != nil && t.Kind == definitions.Debugger }

// CheckRanks refuses to debug ranks that a job of count ranks lacks.
func (t *Tool) CheckRanks(count int) error {
	all := rankset.Below(count)
	if absent := t.Ranks.Without(all); len(absent) > 0 {
		return fault.At("debug.ranks", "the job has no %s, only %s", absent.Ranks(), all.Ranks())
	}
	return nil
}

// UsesLauncher reports whether one of a debugger's processes is started by the MPI launcher.
func (t *Tool) UsesLauncher() bool {
	for _, process := range t.Processes.All() {
		if process.Repeat == definitions.ViaLauncher {
			return true
		}
	}
	return false
}

// Explain adds to the message of a debugger that has failed what its definition knows about that failure.
func (t *Tool) Explain(message string) string {
	return t.Judge(definitions.Check, definitions.Reading{}, message, 1).Words
}

// RunsInWrapper reports whether the tool runs within a launch's wrapper, as the program's own parent.
// A gdb that Slipway drives stays outside, since few containers have one.
func (t *Tool) RunsInWrapper() bool { return !t.Debugs() || t.Mode == relay.Server || t.HasAdapter() }
