package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/cmd/slipway/internal/console"
	"slipway/resourcemgr"
	"slipway/resourcemgr/private"
	"slipway/rpc"
)

// runConsole holds a debug session in the console. request is launch or attach.
func (a *app) runConsole(request string, arguments params) error {
	c, err := a.openConsole(request, arguments)
	if err != nil {
		return err
	}
	err = a.startConsole(c, arguments)
	if err == nil {
		err = a.takeCommands(c)
	}
	outcome, errClose := c.Close()
	if errClose != nil {
		notice("%v", errClose)
	}
	if err != nil {
		return err
	}
	return a.exitCodeAfter(c, outcome, request)
}

// openConsole connects to this process's own service, whose logins can prompt.
func (a *app) openConsole(request string, arguments params) (*console.Console, error) {
	options, err := a.options()
	if err != nil {
		return nil, err
	}
	opened, err := call[struct{ Address string }](a, "debug/open", params{})
	if err != nil {
		return nil, err
	}
	conn, err := private.Dial(a.ctx, opened.Address)
	if err != nil {
		return nil, err
	}
	return console.New(a.ctx, conn, console.Options{
		Request:   request,
		Arguments: arguments,
		In:        os.Stdin,
		Out:       os.Stdout,
		Err:       os.Stderr,
		History:   filepath.Join(options.State, "console-history"),
		Printable: printable,
	}), nil
}

// startConsole launches or attaches. If a sync or a build is a conflict, a user at a terminal may choose a way out.
func (a *app) startConsole(c *console.Console, arguments params) error {
	remedy, err := a.chooseRemedy(asRefusal(c.Start()))
	if remedy == nil {
		return err
	}
	// The job that was refused gives up its id, which the user may have chosen.
	if _, err := call[json.RawMessage](a, "job/forget", params{"id": c.Job(), "force": true}); err != nil {
		return err
	}
	arguments["sync"] = remedy.Sync
	return asRefusal(c.Start())
}

// asRefusal turns the adapter's refusal into a replyError, and returns any other error as it is.
func asRefusal(err error) error {
	refusal, refused := errors.AsType[*console.RequestError](err)
	if !refused {
		return err
	}
	return replyError{
		wire: &jsonrpc2.Error{Message: refusal.Message},
		data: rpc.ErrorData{Conflict: refusal.Conflict, Advice: refusal.Advice},
	}
}

// takeCommands gives the console the terminal, with Ctrl-C and the prompts of logins, until it ends.
func (a *app) takeCommands(c *console.Console) error {
	onInterrupt.Store(new(c.Interrupt))
	defer onInterrupt.Store(nil)
	if input := c.OpenInput(); input.Attended() {
		prompter := &a.client.logins.terminal
		prompter.reader.Store(input)
		defer prompter.reader.Store(nil)
	}
	return c.Run()
}

// exitCodeAfter returns the program's failure, or else that of a command, as an exit code.
func (a *app) exitCodeAfter(c *console.Console, outcome console.Outcome, request string) error {
	code := 0
	if outcome.JobEnded {
		code = *cmp.Or(outcome.ExitCode, new(exitNoCode))
	}
	if code != 0 && request == "launch" {
		// Only the job knows of an end such as its walltime.
		job, err := call[resourcemgr.Job](a, "job/get", params{"id": c.Job()})
		if err == nil && job.State.Final() {
			return reportEnd(job)
		}
	}
	if code == 0 && outcome.Failed {
		code = exitFailure
	}
	return exitCode(code)
}
