package definitions

import (
	"regexp"
	"slices"

	"slipway/definitions/fault"
)

// neighbour matches a script's use of a file in its own folder.
var neighbour = regexp.MustCompile(`(?:\$here|\$\{0%/\*\})/([\w-]+\.\w+)`)

// readWithHelpers reads the named files, and the built-in ones that these run in turn. A definition
// that lists a built-in script need not know how that script is divided.
func (d *Definition) readWithHelpers(chain []*layer, names []string) (problems fault.Problems) {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		problems = append(problems, d.readNamed(chain, "files", names[i:i+1])...)
		for _, match := range neighbour.FindAllStringSubmatch(string(d.files[names[i]]), -1) {
			helper := match[1]
			_, err := origin{}.read(helper)
			if err == nil && !slices.Contains(names, helper) {
				names = append(names, helper)
			}
		}
	}
	return problems
}
