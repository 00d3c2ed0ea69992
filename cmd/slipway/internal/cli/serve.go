package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"slipway/rpc"
)

func (a *app) serve() *cobra.Command {
	command := a.stdioServer("serve", "Speak JSON-RPC on standard input and output", rpc.Serve)
	command.Example = "  slipway serve < testdata/requests/hello.jsonl"
	return command
}

func (a *app) dap() *cobra.Command {
	return a.stdioServer("dap", "Speak the Debug Adapter Protocol on standard input and output, for one job", rpc.ServeDAP)
}

// serveFunc speaks a protocol until its input ends.
type serveFunc func(context.Context, io.Reader, io.Writer, rpc.Options) error

func (a *app) stdioServer(name, summary string, serve serveFunc) *cobra.Command {
	command := &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			options, err := a.options()
			if err != nil {
				return err
			}
			return serve(a.ctx, os.Stdin, os.Stdout, options)
		},
	}
	// Editors' client libraries add this flag.
	command.Flags().Bool("stdio", true, "has no effect, since there is no other transport")
	return command
}
