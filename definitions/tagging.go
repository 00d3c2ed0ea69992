package definitions

import (
	"slices"
)

// mayLoseTag reports whether one of the user's files submits jobs, or reads their tag, in another way than the file
// that set the field foreign. That field would then disown the definition's own jobs.
func mayLoseTag(chain []*layer) (lost bool) {
	// tagging is the submit command that foreign was written for.
	var tagging *Command
	for _, layer := range slices.Backward(chain) {
		own := &layer.own
		submit := own.Commands.Get(Submit)
		replacesSubmit := submit != nil && len(submit.Argv) > 0
		switch {
		case own.setsField("foreign") || (layer.folder == "" && replacesSubmit):
			lost = false
			if replacesSubmit {
				tagging = submit
			}
		case layer.folder != "" && tagging != nil:
			lost = lost || own.setsField("tag") || own.alters(tagging)
		}
	}
	return lost
}

// setsField reports whether one of the definition's parsers works out the named field.
func (d *Definition) setsField(name string) bool {
	for _, parser := range d.Parsers.All() {
		if parser.Fields.Has(name) {
			return true
		}
		for _, correction := range parser.AllCases() {
			if correction.Set.Has(name) {
				return true
			}
		}
	}
	return false
}

// alters reports whether a file drops one of the arguments that an inherited submit command always has, or changes
// a value in one. Further arguments leave the tag in its place.
func (d *Definition) alters(inherited *Command) bool {
	submit := d.Commands.Get(Submit)
	for _, argument := range inherited.Argv.Fixed() {
		if submit != nil && len(submit.Argv) > 0 && !slices.ContainsFunc(submit.Argv.Fixed(), argument.Equal) {
			return true
		}
		for _, key := range d.Values.Keys() {
			if slices.Contains(argument.Names(), "values."+key) {
				return true
			}
		}
	}
	return false
}
