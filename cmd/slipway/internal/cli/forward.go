package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/spf13/cobra"

	"slipway/launch/forward"
	"slipway/rpc"
)

var forwardFlags = []paramFlag{
	{"task", "", "int", "task", "one task of an array"},
	{"rank", "", "int", "rank", "the rank whose node has the port (default rank 0, or the node that runs the script)"},
	{"local-port", "", "int", "localPort", "the port on this machine (default the same number if it is free, else any)"},
}

func (a *app) forward() *cobra.Command {
	command := &cobra.Command{
		Use:   "forward [flags] ID PORT...",
		Short: "Reach a server in a job, such as Jupyter, from this machine",
		Long: `Lead a loopback port on this machine to one on a job's node, and print its address.
It waits for a job that is queued. Keep it running: the connections pass through it.
It ends with the job. Ctrl-C ends only this command.`,
		Example:           "  slipway forward 3f9c21aa 8888\n  slipway forward --rank 4 --local-port 9000 3f9c21aa 6006",
		ValidArgsFunction: a.completeJobs(),
	}
	flags := command.Flags()
	addFlags(flags, forwardFlags)
	settings := flags.StringArrayP("debug-option", "D", nil,
		"NAME=VALUE: the relay's address, ports or platform, as for debugging; may be repeated")
	var ports []int
	command.Args = func(_ *cobra.Command, args []string) (err error) {
		ports, err = readPorts(args)
		if err == nil && len(ports) > 1 && flags.Changed("local-port") {
			return errors.New("--local-port goes with one port only")
		}
		return err
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		request := params{"id": args[0]}
		readFlags(flags, forwardFlags, request)
		if err := a.readDebugFlags(&debugOptions{settings: *settings}, request); err != nil {
			return err
		}
		return a.forwardPorts(request, ports)
	}
	return command
}

// readPorts returns the ports that follow the job's id.
func readPorts(args []string) (ports []int, err error) {
	if len(args) < 2 {
		return nil, errors.New("give a job's id and a port")
	}
	for _, word := range args[1:] {
		port, err := strconv.ParseUint(word, 10, 16)
		if err != nil || port == 0 {
			return nil, fmt.Errorf("%q is not a port from 1 to 65535; for another port here, give --local-port", word)
		}
		if !slices.Contains(ports, int(port)) {
			ports = append(ports, int(port))
		}
	}
	return ports, nil
}

// forwardPorts opens the forwards, and reports on them until all have closed.
func (a *app) forwardPorts(request params, ports []int) error {
	var open sync.WaitGroup
	open.Add(len(ports))
	var last string
	say := func(line string) {
		if line != last {
			notice("%s", line)
		}
		last = line
	}
	err := listen(a, "$/progress", func(progress rpc.Progress) {
		if progress.Value.Kind != "end" {
			say(progress.Value.Message)
		}
	})
	if err != nil {
		return err
	}
	err = listen(a, "forward/changed", func(f forward.Forward) {
		if a.ctx.Err() == nil {
			say(describeForward(f))
		}
		if f.State == forward.Closed {
			open.Done()
		}
	})
	if err != nil {
		return err
	}
	for _, port := range ports {
		request["port"] = port
		_, err := show(a, "job/forward", request, func(f forward.Forward) error { return printLine("%s", f.Address) })
		if err != nil {
			return err
		}
	}
	closed := make(chan struct{})
	go func() {
		open.Wait()
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-a.ctx.Done():
		return a.ctx.Err()
	}
}

func describeForward(f forward.Forward) string {
	if f.Message != "" {
		return f.Message
	}
	return fmt.Sprintf("http://%s leads to port %d on %s", f.Address, f.Port, f.Node)
}
