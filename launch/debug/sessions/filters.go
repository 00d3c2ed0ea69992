package sessions

import (
	"slices"

	"slipway/definitions"
	"slipway/launch/debug/relayplan"
)

// Filter is a kind of exception that can stop a rank.
type Filter struct {
	Name string
	definitions.Filter
}

// Filters returns those of all debuggers, since an editor asks for them before it says what it will debug.
func (st *Starter) Filters() (filters []Filter) {
	for _, entry := range st.parts.Catalog.List(definitions.Debugger) {
		debugger, err := st.parts.Catalog.Load(entry.Name)
		if err != nil {
			// A launch that names this debugger is told why.
			continue
		}
		for name, filter := range debugger.Relay.Filters.All() {
			if !slices.ContainsFunc(filters, func(f Filter) bool { return f.Name == name }) {
				filters = append(filters, Filter{name, *filter})
			}
		}
	}
	return filters
}

// Filters returns those of the session's debugger. The default of each is what the launch has made it.
func (s *Debugging) Filters() (filters []Filter, err error) {
	if s.debugger == nil {
		return nil, nil
	}
	scope, err := s.debugger.Bind(definitions.Variables{})
	if err != nil {
		return nil, err
	}
	parts, err := scope.Relay()
	if err != nil {
		return nil, err
	}
	catching, err := relayplan.Catching(&s.debugger.Relay, parts)
	if err != nil {
		return nil, err
	}
	for name, filter := range s.debugger.Relay.Filters.All() {
		chosen := Filter{name, *filter}
		chosen.Default = catching.Filters[name]
		filters = append(filters, chosen)
	}
	return filters, nil
}
