package dap

import (
	"strings"

	godap "github.com/google/go-dap"
)

// adapterCommand runs a line of the debug console that asks no rank for a value. It returns nil for any other line.
func (r *request) adapterCommand(line string) work {
	verb, rest, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
	if verb == "-hex" {
		return r.chooseHex(rest)
	}
	return nil
}

// say returns the work of a console command that answers with a line.
func say(text string) work { return done(godap.EvaluateResponseBody{Result: text}, nil) }
