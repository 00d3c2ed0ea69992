package definitions

import (
	"slices"
	"strings"
)

// WithoutOptions returns a script's text without the options at some places of script.Options. The other options of a
// line stay on it, since one such as Grid Engine's -soft holds to the end of its line.
func (d *Definition) WithoutOptions(script *BatchScript, places []int) string {
	lines := slices.Clone(script.lines)
	for _, gone := range places {
		number := script.Options[gone].line
		var kept []string
		for place, option := range script.Options {
			if option.line == number && !slices.Contains(places, place) {
				kept = append(kept, option.Source)
			}
		}
		lines[number-1] = ""
		if len(kept) > 0 {
			lines[number-1] = d.Script.Prefix + " " + strings.Join(kept, " ") + "\n"
		}
	}
	return strings.Join(lines, "")
}
