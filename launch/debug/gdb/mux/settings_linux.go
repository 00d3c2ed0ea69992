package mux

import (
	"cmp"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// setupCommand is one of those with which every rank prepares gdb in the same way.
type setupCommand struct {
	text  string
	reply reply
}

// runOnce runs a command of the setup only for the first rank that sends it. The others get the same reply. To run
// it again would disturb the ranks that have started: for a moment, none would stop at a fault.
// The setup lasts until a rank names its program or its process.
func (s *Server) runOnce(in *inferior, c command) reply {
	text := c.name + " " + c.text()
	if firstWord(c.typed()) == "file" || c.name == "-gdb-set" || c.name == "-target-attach" {
		in.prepared = -1
	}
	if in.prepared < 0 || strings.Contains(text, "$") {
		return s.runCommand(in, c)
	}
	i := in.prepared
	in.prepared++
	if i < len(s.setup) && s.setup[i].text == text {
		return s.setup[i].reply
	}
	in.setsUpForAll = i == len(s.setup)
	r := s.runCommand(in, c)
	if in.setsUpForAll {
		s.setup = append(s.setup, setupCommand{text, r})
	}
	in.setsUpForAll = false
	return r
}

// setting is one of gdb's that some rank has changed with -gdb-set. common is its value for all other ranks.
type setting struct{ common, now string }

// The Server acts on these settings itself, and passes on no rank's value. gdb ignores the first in non-stop mode.
const (
	lockingSetting = "scheduler-locking"
	callSetting    = "may-call-functions"
)

var ownDefaults = map[string]string{lockingSetting: "replay", callSetting: "on"}

// applySettings gives gdb's settings a rank's values.
func (s *Server) applySettings(in *inferior) {
	for name, st := range s.settings {
		if wanted := cmp.Or(in.settings[name], st.common); wanted != st.now {
			st.now = wanted
			s.send("-gdb-set %s %s", name, wanted)
		}
	}
}

func (s *Server) runSetting(in *inferior, c command) reply {
	if len(c.arguments) == 0 {
		return s.forward(in, c)
	}
	if c.arguments[0] == "breakpoint" {
		// The rank would later restore the value from before.
		s.keepBreakpoints()
	}
	if c.name == "-gdb-show" {
		if standard, isOwn := ownDefaults[c.text()]; isOwn {
			return success(mi.Value{Name: "value", Text: cmp.Or(in.settings[c.text()], standard)})
		}
		return s.forward(in, c)
	}
	last := len(c.arguments) - 1
	name, value := strings.Join(c.arguments[:last], " "), c.arguments[last]
	if _, isOwn := ownDefaults[name]; isOwn {
		in.settings[name] = value
		return success()
	}
	st := s.settings[name]
	if st == nil {
		shown := s.send("-gdb-show %s", name)
		if shown.Str("value") == "" {
			return s.forward(in, c)
		}
		st = &setting{common: shown.Str("value"), now: shown.Str("value")}
		s.settings[name] = st
	}
	r := s.forward(in, c)
	if r.Class == "done" {
		st.now, in.settings[name] = value, value
	}
	return r
}

// noteSetting takes in a setting that a console command has changed. It then holds for all ranks.
func (s *Server) noteSetting(name, value string) {
	if e := s.current; ownDefaults[name] != "" && e != nil && e.from != nil {
		e.from.settings[name] = value
	}
	if st := s.settings[name]; st != nil {
		st.common, st.now = value, value
		for _, in := range s.inferiors {
			delete(in.settings, name)
		}
	}
}
