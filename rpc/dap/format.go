package dap

import (
	"strings"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
)

// hex reports whether a request wants integers in hexadecimal. One without a format follows -hex.
func (s *server) hex(format *godap.ValueFormat) bool {
	if format != nil {
		return format.Hex
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hexadecimal
}

// chooseHex is the console's -hex, for the many editors that never send a format. Without on or off, it toggles.
func (r *request) chooseHex(choice string) work {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch strings.TrimSpace(choice) {
	case "on":
		r.hexadecimal = true
	case "off":
		r.hexadecimal = false
	case "":
		r.hexadecimal = !r.hexadecimal
	default:
		return done(nil, fault.New(fault.Invalid, "-hex takes on or off"))
	}
	if r.client.SupportsInvalidatedEvent {
		r.out.event("invalidated", object{"areas": []string{"variables"}})
	}
	if r.hexadecimal {
		return say("integers are shown in hexadecimal")
	}
	return say("integers are shown in decimal")
}
