package definitions

import (
	"slices"

	"slipway/definitions/fault"
)

// Capability is something that a launch may ask of a scheduler.
type Capability string

// capabilityReads lists each capability with the variables through which a template can pass it to the scheduler.
var capabilityReads = []struct {
	capability Capability
	variables  []string
}{
	{"array", []string{"array"}},
	{"arrayLimit", []string{"array.limit"}},
	{"hold", []string{"hold"}},
	{"after", []string{"after"}},
	{"nodes", []string{"resources.nodes", "layout.nodes", "layout.ranksPerNode"}},
	{"ranksPerNode", []string{"resources.ranksPerNode", "layout.nodes", "layout.ranksPerNode"}},
	{"gpus", []string{"resources.gpus"}},
	{"memory", []string{"resources.memory"}},
	{"walltime", []string{"resources.walltime"}},
	{"queue", []string{"resources.queue"}},
	{"account", []string{"resources.account"}},
	{"exclusive", []string{"resources.exclusive"}},
}

// Choices lists the capabilities.
func (Capability) Choices() []string {
	var names []string
	for _, entry := range capabilityReads {
		names = append(names, string(entry.capability))
	}
	return names
}

// Honours reports whether the dotted name has an effect. For array, array.limit, hold and after, the definition's
// capabilities say so. Any other name has an effect if a template reads it, or anything below it.
func (d *Definition) Honours(name string) bool {
	switch name {
	case "array", "hold", "after":
		return slices.Contains(d.Capabilities, Capability(name))
	case "array.limit":
		return slices.Contains(d.Capabilities, "arrayLimit")
	}
	return d.reads[name]
}

// HonoursResource reports whether a key of resources has an effect under this scheduler.
func (d *Definition) HonoursResource(key string) bool {
	// The launcher and OMP_NUM_THREADS see to ranks and threads under any scheduler.
	return key == "ranks" || key == "threads" || slices.Contains(d.Capabilities, Capability(key))
}

// capabilitiesIn returns the capabilities that templates could provide, given the variables that they read.
func capabilitiesIn(reads map[string]bool) []Capability {
	var found []Capability
	for _, entry := range capabilityReads {
		if slices.ContainsFunc(entry.variables, func(name string) bool { return reads[name] }) {
			found = append(found, entry.capability)
		}
	}
	return found
}

// effectiveCapabilities starts from the nearest file in the chain that declares capabilities. A file below it that
// declares none gains those that its own templates read, and loses those whose templates it has taken away.
func (d *Definition) effectiveCapabilities(chain []*layer) []Capability {
	if d.Kind != Scheduler {
		return nil
	}
	var claimed []Capability
	for _, layer := range chain {
		if layer.own.Capabilities != nil {
			claimed = append(claimed, layer.own.Capabilities...)
			break
		}
		claimed = append(claimed, capabilitiesIn(variablesRead(&layer.own))...)
	}
	return slices.DeleteFunc(capabilitiesIn(d.reads), func(c Capability) bool { return !slices.Contains(claimed, c) })
}

// checkCapabilities compares the list in the definition's own file, if it has one, with what the templates do.
func (d *Definition) checkCapabilities(declared []Capability) (problems fault.Problems) {
	if declared == nil {
		return nil
	}
	if d.Kind != Scheduler {
		problems.Add("capabilities", "only a scheduler has capabilities")
		return problems
	}
	provided := capabilitiesIn(d.reads)
	for _, entry := range capabilityReads {
		capability, variable := entry.capability, entry.variables[0]
		if slices.Contains(declared, capability) && !slices.Contains(provided, capability) {
			problems.Add("capabilities", "lists %s, but no template reads .%s", capability, variable)
		}
		// Users would be told that the resource has no effect, though the scheduler gets it.
		directive := d.directiveThatReads("resources." + string(capability))
		if directive != "" && !slices.Contains(declared, capability) {
			problems.Add("capabilities", "lacks %s, which directives.%s passes on; list it, or remove that directive",
				capability, directive)
		}
	}
	return problems
}

func (d *Definition) directiveThatReads(variable string) string {
	for name, group := range d.Directives.All() {
		for _, word := range *group {
			if slices.Contains(word.Names(), variable) {
				return name
			}
		}
	}
	return ""
}
