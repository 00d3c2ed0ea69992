package jobrelays

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/debug"
	"slipway/launch/debug/install"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/prepare"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/tool"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// ErrRelayEnded is the failure of a rank whose node's command has ended without an error of its own.
var ErrRelayEnded = errors.New("its relay has ended")

// Access leads to processes that are running already. It is a folder on the host with
// a script that starts relays on each node, with the launch's setup and modules.
type Access struct {
	Debugger *tool.Tool
	Paths    sourcemap.Map
	// Targets says what the relay of each rank is to open.
	Targets map[int]relay.Target
	Nodes   []Node
	// Leave gives up the folder, once the hub is closed.
	Leave func()

	hub debug.HubOptions
}

// Node is a machine with some of the processes, and the command by which the hub starts their relays.
type Node struct {
	Name    string
	Ranks   []int
	Command relay.NodeCommand
}

// OpenHub starts the hub for the relays. The caller has it enter each of the Nodes.
func (a *Access) OpenHub(ctx context.Context, arrived func(relay.Hello, io.ReadWriteCloser)) (*debug.Hub, error) {
	options := a.hub
	options.Arrived = arrived
	return debug.OpenHub(ctx, options)
}

// Reach prepares the access to processes of a job. If job is nil, they are on the host of the attachment's manager.
func (c *Connector) Reach(
	ctx context.Context, a *debug.Attachment, job *jobinfo.Job,
	running []resourcemgr.Process, progress activity.Progress,
) (*Access, error) {
	if job == nil {
		job = &jobinfo.Job{Description: &description.Description{}}
	}
	origin, _ := filepath.Abs(a.Directory)
	host, leave, err := c.Hosts.Visit(ctx, cmp.Or(job.Manager, a.Manager, resourcemgr.Local), cmp.Or(job.Origin, origin))
	if err != nil {
		return nil, err
	}
	at := attaching{attachment: a, job: job, launch: a.Over(*job.Description, origin), host: host}
	if !tool.IsNamed(a.Debug) {
		at.launch.Debug = tool.WithoutAdapter(c.Renderer.Catalog, at.launch)
	}
	access, err := c.prepareAccess(ctx, at, running, progress)
	if err != nil {
		leave()
		return nil, err
	}
	access.Leave = leave
	return access, nil
}

// attaching is what an Access is made from. Its job is empty for a lone process or a core file.
type attaching struct {
	attachment *debug.Attachment
	job        *jobinfo.Job
	launch     *description.Description
	host       *resourcemgr.JobHost
}

func (c *Connector) prepareAccess(
	ctx context.Context, at attaching, running []resourcemgr.Process, progress activity.Progress,
) (*Access, error) {
	host := at.host
	settings, err := c.Settings(at.launch, &host.Site)
	if err != nil {
		return nil, err
	}
	programs, err := install.On(host, progress).Install(ctx, settings.Parts.Platform)
	if err != nil {
		return nil, err
	}
	paths, err := prepare.FindSources(ctx, host, at.launch)
	if err != nil {
		return nil, err
	}
	plan, err := json.Marshal(settings.Plan)
	if err != nil {
		return nil, err
	}

	config := hubConfig(&host.Site, settings.Parts)
	config.Remove = true
	if at.job.ID == "" {
		// The process is on the login node.
		config.Loopback = true
		programs.Ranks = programs.Hub
	}
	access := &Access{
		Debugger: settings.Debugger,
		Paths:    paths.Over(at.job.Found.Paths),
		Targets:  map[int]relay.Target{},
		hub: debug.HubOptions{
			Config: config,
			Run: func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
				return runHub(ctx, host, programs.Hub, stdin, stdout)
			},
		},
	}
	ranksByNode := map[string][]int{}
	for _, process := range running {
		access.Targets[process.Rank] = at.target(process)
		ranksByNode[process.Host] = append(ranksByNode[process.Host], process.Rank)
	}
	argv := []shell.Word{shell.Word(programs.Ranks), "relay", "attach", host.Place.Directory}
	start := runner.NewCommand(at.launch, &host.Site, "node", argv...)
	start.Terminal = true
	files := start.Texts()
	files[relay.PlanFile] = string(plan)
	for name, ranks := range ranksByNode {
		access.Nodes = append(access.Nodes, at.node(name, ranks, start))
	}
	if at.job.ID != "" {
		if err := c.routeThroughJob(ctx, at, access.Nodes, files); err != nil {
			return nil, err
		}
	}
	return access, host.WriteScripts(ctx, files)
}

// target returns what the relay of one process is to open.
func (at attaching) target(process resourcemgr.Process) relay.Target {
	site := &at.host.Site
	onHost := func(written string) string {
		if written == "" {
			return ""
		}
		return sourcemap.Expand(sourcemap.Within(at.launch.CwdOn(site), written), at.launch.Getenv(site))
	}
	target := relay.Target{
		PID:     process.PID,
		OfJob:   at.job.ID != "",
		Started: process.Started,
		Job:     process.Job,
		Wrapped: process.Wrapped,
		Program: onHost(at.attachment.Program),
		Core:    onHost(at.attachment.Core),
	}
	if at.job.Ranks > 0 {
		target.Rank = &process.Rank
	}
	return target
}

// node returns a Node that is entered with a plain shell, which runs start.
func (at attaching) node(name string, ranks []int, start *runner.Command) Node {
	line := shell.Line([]shell.Word{shell.Word(runner.Sh(&at.host.Site)), start.Directory + "/" + jobscript.Name, "visit"})
	code := fmt.Sprintf("%s; export %s=%s; exec %s </dev/null\n",
		shell.DefineNewline, relay.RanksVariable, rankset.Of(ranks...), line)
	return Node{Name: name, Ranks: ranks, Command: relay.NodeCommand{Argv: []string{"sh", "-s"}, Input: code}}
}

// scriptName is the file with the node's input, for a scheduler that passes no input on.
func (n *Node) scriptName() string { return fmt.Sprint("enter.", n.Ranks[0]) }

// routeThroughJob gives each node the command with which the job's scheduler gets there.
// It adds the scripts that those commands name to files.
func (c *Connector) routeThroughJob(ctx context.Context, at attaching, nodes []Node, files map[string]string) error {
	scripts := map[string]shell.Word{}
	for _, node := range nodes {
		scripts[node.Name] = at.host.Place.Directory + shell.Word("/"+node.scriptName())
	}
	commands, err := c.Nodes.WaysIn(ctx, at.job.ID, at.job.TaskIndex, scripts)
	if err != nil {
		return err
	}
	for i := range nodes {
		node := &nodes[i]
		if command, ok := commands[node.Name]; ok {
			node.Command.Argv = command.Argv
			node.Command.Env = command.Env
			node.Command.Unset = command.Unset
		}
		if strings.Contains(strings.Join(slices.Concat(node.Command.Argv, node.Command.Env), " "), node.scriptName()) {
			files[node.scriptName()] = node.Command.Input
		}
	}
	return nil
}
