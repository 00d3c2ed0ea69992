package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/rpc"
)

func (a *app) definitions() *cobra.Command {
	var kind string
	list := func(*cobra.Command, []string) error {
		request := params{}
		if kind != "" {
			request["kind"] = kind
		}
		_, err := show(a, "definition/list", request, func(result rpc.Definitions) error {
			return table("NAME\tKIND\tSOURCE\tTITLE", result.Definitions, func(entry definitions.Entry) []any {
				return []any{entry.Name, cmp.Or(entry.Kind, "broken"), entry.Source, cmp.Or(entry.Error, entry.Title)}
			})
		})
		return err
	}
	command := &cobra.Command{
		Use:   "definitions",
		Short: "List, describe and validate the definitions of schedulers and launchers",
		Args:  cobra.NoArgs,
		RunE:  list,
	}
	listing := &cobra.Command{Use: "list", Short: "List the definitions", Args: cobra.NoArgs, RunE: list}
	for _, c := range []*cobra.Command{command, listing} {
		c.Flags().StringVar(&kind, "kind", "", "only scheduler, launcher, profiler or debugger")
	}
	command.AddCommand(listing, &cobra.Command{
		Use:               "describe NAME",
		Aliases:           []string{"show"},
		Short:             "Show a definition's attributes; with --json, all of it",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeDefinitions(""),
		RunE: func(_ *cobra.Command, args []string) error {
			_, err := show(a, "definition/describe", params{"name": args[0]}, printDefinition)
			return err
		},
	}, &cobra.Command{
		Use:   "validate FILE...",
		Short: "Report the mistakes in definition files",
		Args:  cobra.MinimumNArgs(1),
		RunE:  a.validate,
	}, &cobra.Command{
		Use:     "parse NAME COMMAND",
		Short:   "Print the records that a definition reads from a command's output, given on standard input",
		Example: "  qstat | slipway definitions parse site status",
		Args:    cobra.ExactArgs(2),
		RunE:    a.parse,
	}, &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of definition files",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := show(a, "definition/schema", nil, func(schema json.RawMessage) error { return printJSON(schema) })
			return err
		},
	})
	return command
}

type describedDefinition struct {
	Name, Kind, Title, Description, Source string
	Attributes                             map[string]struct {
		Type, Title, Description string
		Default                  any
		Choices                  []any
	}
}

func printDefinition(d describedDefinition) error {
	err := printLines([]string{fmt.Sprintf("%s: %s (%s, %s)", d.Name, d.Title, d.Kind, d.Source), d.Description})
	if err != nil || len(d.Attributes) == 0 {
		return err
	}
	names := slices.Sorted(maps.Keys(d.Attributes))
	return table("\nATTRIBUTE\tTYPE\tDEFAULT\tMEANING", names, func(name string) []any {
		attribute := d.Attributes[name]
		meaning := strings.TrimSuffix(strings.TrimPrefix(attribute.Title+". "+attribute.Description, ". "), " ")
		if attribute.Choices != nil {
			meaning += fmt.Sprintf(" One of %v.", attribute.Choices)
		}
		fallback := "-"
		if attribute.Default != nil {
			fallback = fmt.Sprint(attribute.Default)
		}
		return []any{name, cmp.Or(attribute.Type, "string"), fallback, meaning}
	})
}

func (a *app) parse(_ *cobra.Command, args []string) error {
	// Half a message leaves room for JSON's escapes.
	output, err := io.ReadAll(io.LimitReader(os.Stdin, rpc.MaxMessage/2+1))
	if err != nil {
		return err
	}
	if len(output) > rpc.MaxMessage/2 {
		return errors.New("the output is over the limit of 8 MiB; give a part of it")
	}
	request := params{"name": args[0], "command": args[1], "stdout": document.Text(output)}
	_, err = show(a, "definition/parse", request, func(result struct{ Records []json.RawMessage }) (err error) {
		for _, record := range result.Records {
			err = printJSONLine(record)
		}
		return err
	})
	return err
}

func (a *app) validate(_ *cobra.Command, paths []string) (failure error) {
	for _, path := range paths {
		result, err := show(a, "definition/validate", params{"path": path}, func(result rpc.Validation) (err error) {
			for _, problem := range result.Problems {
				err = printLine("%s", problem.String())
			}
			return err
		})
		if err != nil {
			return err
		}
		if len(result.Problems) > 0 {
			failure = exitCode(exitFailure)
		}
	}
	return failure
}
