package difftest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Case is a batch script. Its comments of the form "# KEY: VALUE" say how to submit it.
type Case struct {
	Name, Script string
	// With is variables, and perhaps a command, to go before the submit command.
	With string
	// Options are for the scheduler's submit command, and flags say the same to slipway submit.
	Options, flags string
	// edit is a program of sed for the scheduler's copy of the script, where no option says what the flags do.
	edit      string
	arguments string
	// before and then are shell lines to run before the submission and after it.
	before, then string
	// waits is whether the job never starts, and refused whether it is not even accepted.
	waits, refused bool
	expect, ignore []*regexp.Regexp
}

var (
	caseHeading = regexp.MustCompile(`(?m)^=== (\S+)\n`)
	caseSetting = regexp.MustCompile(`(?m)^# ([a-z]+): (.*?)\r?$`)
)

// readCases reads each NAME.sh of a folder as one case, and each NAME.cases as several.
func readCases(folder string) ([]Case, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, file := range files {
		name, extension, _ := strings.Cut(file.Name(), ".")
		if extension != "sh" && extension != "cases" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err != nil {
			return nil, err
		}
		found, err := parseCases(name, string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		cases = append(cases, found...)
	}
	return cases, nil
}

// parseCases splits a file at its lines "=== NAME", if it has any. What precedes the first begins every script.
func parseCases(fileName, text string) ([]Case, error) {
	parts := caseHeading.Split(text, -1)
	var cases []Case
	for i, heading := range caseHeading.FindAllStringSubmatch(text, -1) {
		cases = append(cases, Case{Name: fileName + "." + heading[1], Script: parts[0] + parts[i+1]})
	}
	if len(cases) == 0 {
		cases = []Case{{Name: fileName, Script: text}}
	}
	for i := range cases {
		for _, setting := range caseSetting.FindAllStringSubmatch(cases[i].Script, -1) {
			if err := cases[i].set(setting[1], setting[2]); err != nil {
				return nil, fmt.Errorf("%s: %w", cases[i].Name, err)
			}
		}
	}
	return cases, nil
}

func (c *Case) set(key, value string) (err error) {
	switch key {
	case "before":
		c.before += value + "\n"
	case "then":
		c.then += value + "\n"
	case "edit":
		c.edit += value + "\n"
	case "with":
		c.With += " " + value
	case "options":
		c.Options += " " + value
	case "flags":
		c.flags += " " + value
	case "arguments":
		c.arguments += " " + value
	case "job":
		c.waits, c.refused = value == "waits", value == "refused"
		if !c.waits && !c.refused && value != "runs" {
			return fmt.Errorf("job is %q; write runs, waits or refused", value)
		}
	case "expect":
		c.expect, err = appendPattern(c.expect, "(?m)"+value)
	case "ignore":
		c.ignore, err = appendPattern(c.ignore, value)
	default:
		return fmt.Errorf("no key is called %s", key)
	}
	return err
}

func appendPattern(patterns []*regexp.Regexp, source string) ([]*regexp.Regexp, error) {
	pattern, err := regexp.Compile(source)
	return append(patterns, pattern), err
}
