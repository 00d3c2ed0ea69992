package definitions

import (
	"slices"
	"strings"

	"slipway/definitions/shell"
)

// Overrides is what a launch asks for itself, and so takes away from its script.
type Overrides struct {
	Directives []Directive
	// Keys are those of the launch's keys that Slipway sees to itself, such as cwd.
	Keys []string
}

// EditedScript is a user's script with the manager's defaults, and without the options that its launch replaces.
type EditedScript struct {
	// Header is what stands between the #! line and the first command, and Rest is all that follows.
	Header, Rest string
	// Directives are the directive lines in both.
	Directives []string
	// Options holds the Text of each of their options.
	Options []string
}

// EditScript gives a script the defaults that it does not contradict, and takes out what the overrides replace.
func (d *Definition) EditScript(script *BatchScript, defaults []Directive, overrides Overrides) (EditedScript, error) {
	replacing, err := d.optionsOf(overrides.Directives...)
	if err != nil {
		return EditedScript{}, err
	}
	for _, key := range overrides.Keys {
		replacing = append(replacing, Option{Settings: map[string]string{key: ""}})
	}
	// added holds the defaults by the number of the line that they follow.
	added := map[int][]string{}
	if added[0], err = d.survivingDefaults(script, defaults, 0); err != nil {
		return EditedScript{}, err
	}
	for _, option := range script.Options {
		if !d.BatchScript.Separator.Matches(option.Text) {
			continue
		}
		if added[option.line], err = d.survivingDefaults(script, defaults, option.Component); err != nil {
			return EditedScript{}, err
		}
	}

	var edited EditedScript
	var header, rest strings.Builder
	text := &header
	addDefaults := func(number int) {
		for _, line := range added[number] {
			text.WriteString(line + "\n")
			edited.Directives = append(edited.Directives, line)
		}
	}
	addDefaults(0)
	for i, line := range script.lines {
		if i == script.headerLines {
			text = &rest
		}
		if text == &header && d.Script.ReadsPast.Matches(line) {
			// The command would run before the job script, and then again in the user's.
			continue
		}
		line = d.editLine(script, i+1, replacing, line)
		if line != "" && (i > 0 || !strings.HasPrefix(line, "#!")) {
			text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
		if line != "" && script.directiveLines[i+1] {
			edited.Directives = append(edited.Directives, d.Script.plainDirective(line))
		}
		addDefaults(i + 1)
	}
	edited.Header, edited.Rest = header.String(), rest.String()
	for _, line := range edited.Directives {
		options, err := d.optionsOf(Directive{Line: line})
		if err != nil {
			return EditedScript{}, err
		}
		for _, option := range options {
			edited.Options = append(edited.Options, option.Text)
		}
	}
	return edited, nil
}

// optionsOf reads rendered directives as a script's would be read.
func (d *Definition) optionsOf(directives ...Directive) ([]Option, error) {
	var options []Option
	mapper := d.optionMapper()
	for _, directive := range directives {
		found, err := mapper.read(strings.TrimPrefix(directive.Line, d.Script.Prefix))
		if err != nil {
			return nil, err
		}
		options = append(options, found...)
	}
	return options, nil
}

// survivingDefaults returns the defaults for one component of a job. It may inherit options of those before it.
func (d *Definition) survivingDefaults(script *BatchScript, defaults []Directive, component int) ([]string, error) {
	var lines []string
	for _, directive := range defaults {
		options, err := d.optionsOf(directive)
		if err != nil {
			return nil, err
		}
		yields := slices.ContainsFunc(options, func(option Option) bool { return d.yields(option, script, component) })
		if !yields {
			lines = append(lines, directive.Line)
		}
	}
	return lines, nil
}

// yields reports whether a script says something about the matter of a default. An implied option counts only within a
// group of conflicts: the scheduler lets it win over the same option in a directive.
func (d *Definition) yields(byDefault Option, script *BatchScript, component int) bool {
	written := slices.DeleteFunc(slices.Clone(script.Options), func(own Option) bool { return own.Component > component })
	for _, conflict := range d.BatchScript.Conflicts.All() {
		if conflict.has(byDefault) && slices.ContainsFunc(slices.Concat(written, script.Implied), conflict.has) {
			return true
		}
	}
	for _, own := range written {
		for key := range own.Settings {
			if d.replacesKey(byDefault, key) {
				return true
			}
		}
	}
	return false
}

func (c *OptionConflict) has(option Option) bool { return c.Options.Matches(option.Text) }

// replacesKey reports whether an option sets a key of the launch that holds one value. Lists add up.
func (d *Definition) replacesKey(option Option, key string) bool {
	_, sets := option.Settings[key]
	name, isAttribute := strings.CutPrefix(key, "attributes.")
	isList := isAttribute && d.Attributes.Has(name) && d.Attributes.Get(name).Type == "list"
	return sets && !isList
}

// editLine returns a line of the script without the options that are replaced or ignored, or "" if none is left.
func (d *Definition) editLine(script *BatchScript, number int, replacing []Option, line string) string {
	var kept []string
	var changed bool
	for _, option := range script.Options {
		if option.line != number {
			continue
		}
		left := d.remainder(option, replacing)
		changed = changed || left != option.Source
		if left != "" {
			kept = append(kept, left)
		}
	}
	switch {
	case !changed:
		return line
	case len(kept) == 0:
		return ""
	}
	return d.Script.Prefix + " " + strings.Join(kept, " ")
}

// remainder returns what is left of an option's source. As on a command line, overrides are for the first component.
func (d *Definition) remainder(own Option, replacing []Option) string {
	if d.BatchScript.Ignore.Matches(own.Text) {
		return ""
	}
	if own.Component > 0 {
		return own.Source
	}
	words := own.words
	var isCut bool
	for _, conflict := range d.BatchScript.Conflicts.All() {
		if conflict.OnlyDefaults || !conflict.has(own) || !slices.ContainsFunc(replacing, conflict.has) {
			continue
		}
		if !conflict.Cut.Matches(own.Text) {
			return ""
		}
		words, isCut = conflict.cutFrom(words), true
	}
	if !isCut {
		if d.isReplaced(own, replacing) {
			return ""
		}
		return own.Source
	}
	if value := words[len(words)-1].Text; value == "" || strings.HasSuffix(value, "=") {
		return ""
	}
	return sourceOf(words)
}

// isReplaced reports whether other options set each key of the launch that an option stands for.
func (d *Definition) isReplaced(own Option, replacing []Option) bool {
	for key := range own.Settings {
		if !slices.ContainsFunc(replacing, func(option Option) bool { return d.replacesKey(option, key) }) {
			return false
		}
	}
	return len(own.Settings) > 0
}

// cutFrom returns an option's words without the text that the conflict cuts.
func (c *OptionConflict) cutFrom(words []shell.Token) []shell.Token {
	words = slices.Clone(words)
	for i, word := range words {
		if !c.Cut.Matches(word.Text) {
			continue
		}
		text := strings.Trim(c.Cut.ReplaceAllString(word.Text, ""), ", ")
		// What is left of a word that a directive has carried can rarely not be quoted again. It then stays whole.
		if source, err := shell.Directive(shell.Words(text)); err == nil {
			words[i] = shell.Token{Text: text, Source: source}
		}
	}
	return words
}

func sourceOf(words []shell.Token) string {
	sources := make([]string, len(words))
	for i, word := range words {
		sources[i] = word.Source
	}
	return strings.Join(sources, " ")
}

// FindImplied sets the script's Implied. getenv reads the variables that the submit command gets.
func (d *Definition) FindImplied(script *BatchScript, getenv func(string) string) error {
	mapper := d.optionMapper()
	for _, implied := range d.BatchScript.Implied.All() {
		rulesOut := func(option Option) bool { return implied.Unless.Matches(option.Text) }
		if slices.ContainsFunc(slices.Concat(script.Options, script.Implied), rulesOut) {
			continue
		}
		for _, value := range implied.values(script.lines, getenv) {
			text := strings.ReplaceAll(implied.Option, "$1", value)
			option, err := mapper.translate([]shell.Token{{Text: text, Source: text}})
			if err != nil {
				return err
			}
			script.Implied = append(script.Implied, option)
		}
	}
	return nil
}

func (i *ImpliedOption) values(lines []string, getenv func(string) string) (values []string) {
	if i.Variable != "" {
		if value := getenv(i.Variable); value != "" {
			return []string{value}
		}
		return nil
	}
	for _, line := range lines {
		if groups := i.Line.FindStringSubmatch(strings.TrimSuffix(line, "\n")); groups != nil {
			values = append(values, groups[min(1, len(groups)-1)])
		}
	}
	return values
}
