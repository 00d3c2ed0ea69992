package dap

import (
	"strings"

	godap "github.com/google/go-dap"

	"slipway/launch/debug"
	"slipway/launch/debug/relay"
)

// adapterCommand runs a line of the debug console that asks no rank for a value. It returns nil for any other line.
func (r *request) adapterCommand(c *session, line string) work {
	verb, rest, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
	switch verb {
	case "-hex":
		return r.chooseHex(rest)
	case "-input":
		return r.typeInput(c, relay.InputParams{Text: rest + "\n"})
	case "-eof":
		return r.typeInput(c, relay.InputParams{End: true})
	}
	return nil
}

// selection returns the frame that has an id as the user's choice, or nil if there is none.
func (s *server) selection(frameID int) *debug.Selection {
	frame, err := s.handles.referred(frameID)
	if err != nil {
		return nil
	}
	return &debug.Selection{Rank: frame.rank, Place: frame.Place, Function: frame.function}
}

// say returns the work of a console command that answers with a line.
func say(text string) work { return done(godap.EvaluateResponseBody{Result: text}, nil) }
