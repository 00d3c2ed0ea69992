package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"slipway/definitions/document"
	"slipway/rpc"
)

func (a *app) callMethod() *cobra.Command {
	return &cobra.Command{
		Use:   "call METHOD [JSON]",
		Short: "Call one method, and print its result",
		Args:  cobra.RangeArgs(1, 2),
		Long: "Call one method, and print its result as JSON, or its error under the key error.\n" +
			"With - for JSON, the params are read from standard input.",
		Example: `  slipway call job/run '{"launch": {"program": "hostname"}}'`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return rpc.Methods(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			arguments, err := readParams(args[1:])
			if err != nil {
				return err
			}
			a.json = true
			_, err = show[json.RawMessage](a, args[0], arguments, nil)
			return err
		},
	}
}

// readParams returns the JSON in args, which may be empty, or - for standard input.
func readParams(args []string) (arguments json.RawMessage, err error) {
	if len(args) == 0 {
		return json.RawMessage("{}"), nil
	}
	text := []byte(args[0])
	if args[0] == "-" {
		if text, err = io.ReadAll(io.LimitReader(os.Stdin, rpc.MaxMessage)); err != nil {
			return nil, err
		}
	}
	// The service cannot say which request an oversize message was.
	if len(text) > rpc.MaxMessage-1024 {
		return nil, errors.New("the params are over the limit of 16 MiB for a message")
	}
	if err := json.Unmarshal([]byte(document.Text(text)), &arguments); err != nil {
		return nil, fmt.Errorf("the params are not JSON in UTF-8: %w", err)
	}
	if !utf8.Valid(arguments) {
		return nil, errors.New("the params are not JSON in UTF-8: they hold other bytes")
	}
	return arguments, nil
}
