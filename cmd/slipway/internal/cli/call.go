package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"slipway/definitions/document"
	"slipway/rpc"
)

func (a *app) callMethod() *cobra.Command {
	return &cobra.Command{
		Use: "call METHOD [JSON]", Short: "Call one method, and print its result", Args: cobra.RangeArgs(1, 2),
		Long:    "Call one method, and print its result as JSON, or its error under the key error.\nWith - for JSON, the params are read from standard input.",
		Example: `  slipway call job/run '{"launch": {"program": "hostname"}}'`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return rpc.Methods(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) (err error) {
			text := []byte(strings.Join(args[1:], ""))
			if len(args) == 1 {
				text = []byte("{}")
			} else if args[1] == "-" {
				if text, err = io.ReadAll(io.LimitReader(os.Stdin, rpc.MaxMessage)); err != nil {
					return err
				}
			}
			// The service cannot say which request an oversize message was.
			if len(text) > rpc.MaxMessage-1024 {
				return errors.New("the params are over the limit of 16 MiB for a message")
			}
			var arguments json.RawMessage
			if err := json.Unmarshal([]byte(document.Text(text)), &arguments); err != nil || !utf8.Valid(arguments) {
				return fmt.Errorf("the params are not JSON in UTF-8: %w", cmp.Or(err, errors.New("they hold other bytes")))
			}
			a.json = true
			_, err = show[json.RawMessage](a, args[0], arguments, nil)
			return err
		},
	}
}
