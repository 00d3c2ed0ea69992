package relayplan

import (
	"maps"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/gdb"
)

// Catching returns what a rank's debugger needs to know of exceptions. parts is relay, rendered for a launch.
func Catching(relay *definitions.Relay, parts definitions.RelayParts) (gdb.Catching, error) {
	c := gdb.Catching{Filters: map[string]bool{}, Traps: gdb.Traps(relay.Traps)}
	for name, filter := range relay.Filters.All() {
		c.Filters[name] = filter.Default
	}
	if err := turn(c.Filters, "debug.catch", parts.Catch, true); err != nil {
		return gdb.Catching{}, err
	}
	if err := turn(c.Filters, "debug.ignore", parts.Ignore, false); err != nil {
		return gdb.Catching{}, err
	}
	for _, e := range relay.Exceptions.All() {
		c.Exceptions = append(c.Exceptions, exception(e))
	}
	for _, function := range relay.Aborts {
		c.Exceptions = append(c.Exceptions, gdb.Exception{
			Cause:     function,
			Functions: []string{function},
			// For a string among the values of printf, gdb would call the program's malloc.
			Message: []string{"echo the program has called " + function},
		})
	}
	return c, nil
}

// turn turns on or off the filters that a key of the launch names.
func turn(filters map[string]bool, key string, names []shell.Word, on bool) error {
	for _, word := range names {
		name := word.Text()
		if _, known := filters[name]; !known {
			names := strings.Join(slices.Sorted(maps.Keys(filters)), ", ")
			return fault.At(key, "%q is not an exception filter; the debugger has %s", name, names)
		}
		filters[name] = on
	}
	return nil
}

func exception(e *definitions.Exception) gdb.Exception {
	match := ""
	if e.Match.Regexp != nil {
		match = e.Match.String()
	}
	return gdb.Exception{
		Filter:    e.Filter,
		Cause:     e.Cause,
		Functions: e.Functions,
		Libraries: e.Libraries,
		Message:   e.Message,
		Prints:    e.Prints,
		Until:     e.Until,
		Match:     match,
		Codes:     e.Codes,
		GoesOn:    e.GoesOn,
	}
}
