package dap

import (
	"strings"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
)

// format returns what a request wants of its values. One that names no format follows -hex.
func (s *server) format(named *godap.ValueFormat) gdb.Format {
	s.mu.Lock()
	defer s.mu.Unlock()
	format := gdb.Format{Hex: s.hexadecimal, Addresses: s.client.SupportsMemoryReferences}
	if named != nil {
		format.Hex = named.Hex
	}
	return format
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
