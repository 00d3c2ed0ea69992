package definitions

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Import describes how a scheduler's directives map back to a launch.
type Import struct {
	Raw     string                       `json:"raw,omitempty" jsonschema:"The list attribute that takes the options which no entry matches."`
	Split   []string                     `json:"split,omitempty" jsonschema:"Options whose value is a comma-separated list of settings."`
	Options document.Table[ImportOption] `json:"options,omitzero" jsonschema:"The first entry that matches an option takes it."`
}

// ImportOption maps one option to keys of a launch.
type ImportOption struct {
	Pattern  document.Pattern                  `json:"pattern,omitzero" jsonschema:"Matches the option's words, unquoted and joined by one space. Templates read its named groups."`
	NotAfter document.Pattern                  `json:"notAfter,omitzero" jsonschema:"The entry is passed over once an earlier option has matched this, such as one that changes the meaning of those after it."`
	Set      document.Table[template.Template] `json:"set,omitzero" jsonschema:"A template for each dotted key of the launch."`
}

// BatchScript is a user's batch script taken apart.
type BatchScript struct {
	// Directives is the directives, each as one line with the plain prefix, and Body is the rest of the script.
	Directives []string
	Body       string
	Options    []Option
	// Warnings are about lines that the scheduler will not read as their author meant.
	Warnings []string
	// Implied are the options that FindImplied has found outside the directives.
	Implied []Option

	// lines is the whole script, of which headerLines come before the first command.
	lines       []string
	headerLines int
	// directiveLines holds the places of the Directives in lines, from 1.
	directiveLines map[int]bool
}

// Option is one option from a directive line.
type Option struct {
	// Source is the option as written, and Text its words unquoted and joined by one space.
	Source, Text string
	// Settings holds the text for each dotted key of a launch. It is nil if the
	// definition has no mapping for the option.
	Settings map[string]string
	// Component counts the separators of a heterogeneous job up to this option.
	Component int

	words []shell.Token
	line  int
}

// ReadScript finds the directives in a batch script, as the scheduler would.
func (d *Definition) ReadScript(text string) (BatchScript, error) {
	script := BatchScript{directiveLines: map[int]bool{}}
	var body strings.Builder
	inHeader, component := true, 0
	warned := map[string]bool{}
	mapper := d.optionMapper()
	nextNumber := 1
	for _, line := range d.Script.lines(document.Text([]byte(text))) {
		number := nextNumber
		nextNumber += strings.Count(line, "\n")
		rest, isDirective := d.Script.cutPrefix(line)
		trimmed := strings.TrimSpace(line)
		if trimmed != "" && trimmed[0] != '#' && !d.Script.ReadsPast.Matches(line) {
			inHeader = false
		}
		script.lines = append(script.lines, line)
		if inHeader {
			script.headerLines = len(script.lines)
		}
		if inHeader && strings.Contains(strings.TrimSpace(line), "\r") {
			// All that follows would be a part of the comment.
			return script, scriptProblem(number, "ends in CR alone; save the file with LF or CRLF line ends")
		}
		isRead := inHeader || d.Script.DirectivesAnywhere
		if warning := d.Script.warning(line, isDirective, isRead); warning != "" && !warned[warning] {
			warned[warning] = true
			script.Warnings = append(script.Warnings, fmt.Sprintf("line %d of the script %s", number, warning))
		}
		if !isDirective || !isRead {
			body.WriteString(line)
			continue
		}
		tokens, err := shell.SplitDirective(strings.TrimRight(rest, "\n"))
		if err != nil {
			return script, scriptProblem(number, err.Error())
		}
		script.directiveLines[len(script.lines)] = true
		script.Directives = append(script.Directives, d.Script.plainDirective(line))
		for _, words := range d.Import.options(tokens) {
			option, err := mapper.translate(words)
			if err != nil {
				return script, err
			}
			if d.BatchScript.Separator.Matches(option.Text) {
				component++
			}
			option.line, option.Component = len(script.lines), component
			script.Options = append(script.Options, option)
		}
	}
	script.Body = body.String()
	return script, nil
}

func scriptProblem(line int, message string) error {
	return fault.Problems{{Key: "script", Line: line, Message: message}}.Err()
}

// lines splits a script into its lines. A directive that is continued counts as one.
func (s *Script) lines(text string) (lines []string) {
	goesOn := false
	for line := range strings.Lines(text) {
		if goesOn {
			lines[len(lines)-1] += line
		} else {
			lines = append(lines, line)
		}
		_, isDirective := s.cutPrefix(lines[len(lines)-1])
		goesOn = s.Continues && isDirective && strings.HasSuffix(line, continuation)
	}
	return lines
}

// JoinContinued returns a script with each continued directive on one line, so that a shell skips all of it.
func (s *Script) JoinContinued(text string) string {
	lines := s.lines(text)
	for i, line := range lines {
		if _, isDirective := s.cutPrefix(line); isDirective && s.Continues {
			lines[i] = strings.ReplaceAll(line, continuation, "")
		}
	}
	return strings.Join(lines, "")
}

const continuation = "\\\n"

// cutPrefix returns what follows the prefix in a directive line, and reports whether the line is one.
func (s *Script) cutPrefix(line string) (rest string, isDirective bool) {
	if s.Continues {
		line = strings.ReplaceAll(line, continuation, "")
	}
	rest, found := strings.CutPrefix(line, s.Prefix)
	if !found && s.LoosePrefix.Matches(line) {
		rest, found = line[s.LoosePrefix.FindStringIndex(line)[1]:], true
	}
	return rest, found && s.Prefix != "" && (rest == "" || strings.ContainsAny(rest[:1], " \t\n-"))
}

// plainDirective returns a directive as one line that starts with the prefix, without its line end.
func (s *Script) plainDirective(line string) string {
	rest, _ := s.cutPrefix(line)
	return s.Prefix + strings.TrimRight(rest, "\n")
}

// typography names what word processors and web pages put in the place of a directive's own characters.
var typography = map[rune]string{
	'\u00a0': "a no-break space", '–': "a dash in place of -", '—': "a dash in place of --",
	'“': "curly quotes", '”': "curly quotes", '‘': "curly quotes",
}

// warning says why a line that looks like a directive may not work as one, or returns "".
func (s *Script) warning(line string, isDirective, isRead bool) string {
	words := strings.Fields(line)
	if s.Prefix == "" || len(words) < 2 || !strings.EqualFold(words[0], s.Prefix) {
		return ""
	}
	for _, r := range line {
		if typography[r] != "" {
			return "has " + typography[r] + ", which the scheduler takes for plain text"
		}
	}
	switch {
	case !isRead:
		return "is only a comment, since directives end at the first command"
	case !isDirective:
		return "is only a comment, since a directive starts with exactly " + s.Prefix + " in the first column"
	}
	return ""
}

var optionStart = regexp.MustCompile(`^--?[A-Za-z]`)

// options groups the words of a line by option.
func (i *Import) options(tokens []shell.Token) [][]shell.Token {
	var grouped, options [][]shell.Token
	for _, token := range tokens {
		if len(grouped) == 0 || optionStart.MatchString(token.Source) {
			grouped = append(grouped, nil)
		}
		grouped[len(grouped)-1] = append(grouped[len(grouped)-1], token)
	}
	for _, words := range grouped {
		words = i.detachList(words)
		// Quotes may protect a comma, so a quoted list stays whole.
		if len(words) != 2 || !slices.Contains(i.Split, words[0].Text) || words[1].Text != words[1].Source {
			options = append(options, words)
			continue
		}
		for item := range strings.SplitSeq(words[1].Text, ",") {
			options = append(options, []shell.Token{words[0], {Text: item, Source: item}})
		}
	}
	return options
}

// detachList parts an option from a list that follows it without a space, as in -lncpus=2,mem=1gb.
func (i *Import) detachList(words []shell.Token) []shell.Token {
	if len(words) != 1 || words[0].Text != words[0].Source || !strings.Contains(words[0].Text, ",") {
		return words
	}
	for _, option := range i.Split {
		if list, found := strings.CutPrefix(words[0].Text, option); found && !strings.HasPrefix(option, "--") {
			return []shell.Token{{Text: option, Source: option}, {Text: list, Source: list}}
		}
	}
	return words
}

// optionMapper maps the options of one script, in their order, to keys of a launch.
type optionMapper struct {
	definition *Definition
	tables     template.Data
	// ruledOut holds the entries whose notAfter an earlier option has matched.
	ruledOut map[string]bool
}

func (d *Definition) optionMapper() *optionMapper {
	return &optionMapper{definition: d, tables: template.TableData(&d.Tables), ruledOut: map[string]bool{}}
}

// read returns the options in the rest of a directive line.
func (m *optionMapper) read(line string) ([]Option, error) {
	tokens, err := shell.SplitDirective(line)
	if err != nil {
		return nil, err
	}
	var options []Option
	for _, words := range m.definition.Import.options(tokens) {
		option, err := m.translate(words)
		if err != nil {
			return nil, err
		}
		options = append(options, option)
	}
	return options, nil
}

func (m *optionMapper) translate(words []shell.Token) (Option, error) {
	texts := make([]string, len(words))
	for n, word := range words {
		texts[n] = word.Text
	}
	option := Option{Source: sourceOf(words), Text: strings.Join(texts, " "), words: words}
	for name, mapping := range m.definition.Import.Options.All() {
		match := mapping.Pattern.FindStringSubmatch(option.Text)
		if match == nil || m.ruledOut[name] {
			continue
		}
		groups := template.Data{"tables": m.tables}
		for n, group := range mapping.Pattern.SubexpNames() {
			if match[n] != "" {
				groups[group] = match[n]
			}
		}
		option.Settings = map[string]string{}
		for key, source := range mapping.Set.All() {
			value, err := source.Word(groups)
			if err != nil {
				return option, fault.At("import", "in the definition %s: options.%s: %v", m.definition.Name, name, err)
			}
			if value != "" {
				option.Settings[key] = value.Text()
			}
		}
		break
	}
	for name, mapping := range m.definition.Import.Options.All() {
		m.ruledOut[name] = m.ruledOut[name] || mapping.NotAfter.Matches(option.Text)
	}
	return option, nil
}
