package cli

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/launch/submission"
)

// paramFlag is a flag that sets one dotted key of a request. Its kind is string, int, bool, list, words or folder.
type paramFlag struct{ name, short, kind, key, usage string }

func addFlags(flags *pflag.FlagSet, list []paramFlag) {
	flags.SortFlags = false
	for _, flag := range list {
		switch flag.kind {
		case "int":
			flags.IntP(flag.name, flag.short, 0, flag.usage)
		case "bool":
			flags.BoolP(flag.name, flag.short, false, flag.usage)
		case "list":
			flags.StringArrayP(flag.name, flag.short, nil, flag.usage)
		case "words":
			flags.VarP(&words{}, flag.name, flag.short, flag.usage)
		default:
			flags.StringP(flag.name, flag.short, "", flag.usage)
		}
	}
}

// words is a flag's text, split at spaces. Quotes keep a word together, and nothing is expanded.
type words []string

func (w *words) Type() string   { return "words" }
func (w *words) String() string { return strings.Join(*w, " ") }

func (w *words) Set(text string) error {
	tokens, err := shell.SplitDirective(text)
	for _, token := range tokens {
		*w = append(*w, token.Text)
	}
	return err
}

// readFlags sets the keys of the flags that were given.
func readFlags(flags *pflag.FlagSet, list []paramFlag, target params) {
	for _, flag := range list {
		if !flags.Changed(flag.name) {
			continue
		}
		var value any = flags.Lookup(flag.name).Value.String()
		switch flag.kind {
		case "int", "bool":
			value = json.RawMessage(value.(string))
		case "list":
			value, _ = flags.GetStringArray(flag.name)
		case "words":
			value = []string(*flags.Lookup(flag.name).Value.(*words))
		case "folder":
			// A saved launch's own paths start at its project.
			value, _ = filepath.Abs(value.(string))
		}
		if table, key, nested := strings.Cut(flag.key, "."); nested {
			subtable(target, table)[key] = value
		} else {
			target[flag.key] = value
		}
	}
}

// subtable returns the table under a key, and makes one if there is none.
func subtable(target params, key string) params {
	if _, ok := target[key].(params); !ok {
		target[key] = params{}
	}
	return target[key].(params)
}

// textOf returns the text under a key, or "".
func textOf(table params, key string) string {
	text, _ := table[key].(string)
	return text
}

// taskFlag adds --task. The function that it returns gives nil unless the flag was set.
func taskFlag(command *cobra.Command) func() *int {
	task := command.Flags().Int("task", 0, "one task of an array")
	return func() *int {
		if command.Flags().Changed("task") {
			return task
		}
		return nil
	}
}

func addAttributeFlag(flags *pflag.FlagSet, target *[]string) {
	flags.StringArrayVarP(target, "attribute", "a", nil,
		"NAME=VALUE, a setting of the scheduler or launcher; may be repeated")
}

// attributes types NAME=VALUE settings by the forms of the definitions that may take them.
func (a *app) attributes(settings []string, tools ...string) (params, error) {
	var forms []*jsonschema.Schema
	for _, tool := range tools {
		if len(settings) == 0 || tool == "" {
			continue
		}
		// The request itself reports a definition that does not exist.
		described, err := call[struct{ Form *jsonschema.Schema }](a, "definition/describe", params{"name": tool})
		if err == nil {
			forms = append(forms, described.Form)
		}
	}
	return definitions.ReadSettings(settings, forms...)
}

// toolsOf returns the definitions whose attributes a launch may set.
func (a *app) toolsOf(launch params) []string {
	// The request itself reports a manager, an allocation or a launcher that does not exist.
	deciding := params{"manager": launch["manager"], "within": launch["within"], "launcher": launch["launcher"]}
	tools, _ := call[submission.Tools](a, "launch/tools", params{"launch": deciding})
	return []string{tools.Scheduler, tools.Launcher}
}
