package jobrelays

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/debug"
	"slipway/launch/debug/install"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/jobinfo"
	"slipway/resourcemgr"
)

// portGrace is how long a relay keeps its open connections for a session that is lost.
const portGrace = 10 * time.Minute

// PortRoute is how the nodes of a job are reached. Jobs with equal routes can share a PortHub.
type PortRoute struct {
	Manager string
	// Here is whether the job runs on this machine, and so needs no relay.
	Here bool

	platform string
	config   relay.HubConfig
}

// PortRoute returns a job's route. settings, unless nil, take the place of the launch's debug, whose
// address, ports and platform hold for all relays.
func (c *Connector) PortRoute(ctx context.Context, job *jobinfo.Job, settings map[string]any) (PortRoute, error) {
	host, err := c.Hosts.Of(ctx, job.ID)
	if err != nil {
		return PortRoute{}, err
	}
	launch := (&debug.Attachment{Debug: settings}).Over(*job.Description, job.Origin)
	_, parts, err := c.relayParts(launch, &host.Site)
	if err != nil {
		return PortRoute{}, err
	}
	config := hubConfig(&host.Site, parts)
	config.Directory, config.Own = "", true
	here := config.Loopback && host.Config.Host == ""
	return PortRoute{Manager: job.Manager, Here: here, platform: parts.Platform, config: config}, nil
}

// PortHub is a hub for relays that forward ports. It has a folder of its own, and starts relays of this version, so
// it has no dealings with a job's own relays or with other hubs. It goes on across a lost link, until Close.
type PortHub struct {
	connector *Connector
	visit     *resourcemgr.JobHost
	program   string
	hub       *debug.Hub
	leave     func()

	mu sync.Mutex
	// expected has the relays that are starting, by instance.
	expected map[string]chan<- io.ReadWriteCloser
}

// OpenPortHub returns once the hub listens. ctx bounds only that.
func (c *Connector) OpenPortHub(ctx context.Context, route PortRoute, progress activity.Progress) (*PortHub, error) {
	visit, leave, err := c.Hosts.Visit(ctx, route.Manager, "")
	if err != nil {
		return nil, err
	}
	programs, err := install.On(visit, progress).Install(ctx, route.platform)
	if err != nil {
		return nil, err
	}
	h := &PortHub{
		connector: c,
		visit:     visit,
		program:   programs.Ranks,
		leave:     leave,
		expected:  map[string]chan<- io.ReadWriteCloser{},
	}
	route.config.Directory = visit.Place.Directory.Text()
	h.hub, err = debug.OpenHub(ctx, debug.HubOptions{
		Config:  route.config,
		Grace:   portGrace,
		Arrived: h.arrived,
		Note:    func(string) {},
		Run: func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
			host, err := c.Hosts.Return(ctx, visit)
			if err != nil {
				return err
			}
			return runHub(ctx, host, programs.Hub, stdin, stdout)
		},
	})
	if err != nil {
		leave()
		return nil, err
	}
	return h, nil
}

// Close ends the hub, and removes its folder.
func (h *PortHub) Close() {
	h.hub.Close()
	h.leave()
}

// Look is debug.Hub's.
func (h *PortHub) Look(instance string) debug.Presence { return h.hub.Look(instance) }

func (h *PortHub) arrived(hello relay.Hello, stream io.ReadWriteCloser) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if arrival := h.expected[hello.Instance]; arrival != nil {
		arrival <- stream
	} else {
		_ = stream.Close()
	}
}

// PortRelay is a relay that has reached its hub. Its stream leads to a tunnel.Far, and closing that ends it.
type PortRelay struct {
	Instance string
	Stream   io.ReadWriteCloser
}

// Start starts a relay for a port on the node of one of a job's processes. If the pid is not known, it is 0.
func (h *PortHub) Start(
	ctx context.Context, job *jobinfo.Job, process resourcemgr.Process, port int,
) (PortRelay, error) {
	plan := relay.ForwardPlan{
		Directory: h.visit.Place.Directory.Text(),
		Session:   h.hub.Config.Session,
		Instance:  rand.Text(),
		Port:      port,
		Process:   relay.Target{PID: process.PID, Started: process.Started, Job: process.Job},
	}
	if h.visit.Config.Host != "" {
		// Otherwise there is no link to lose, and a hub that ends has ended with Slipway.
		plan.Grace = portGrace
	}
	command, err := h.command(ctx, job, process, plan)
	if err != nil {
		return PortRelay{}, err
	}

	arrival := make(chan io.ReadWriteCloser, 1)
	h.mu.Lock()
	h.expected[plan.Instance] = arrival
	h.mu.Unlock()
	wanted, withdraw := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		defer withdraw()
		ended <- h.hub.EnterToStay(wanted, command)
	}()
	var stream io.ReadWriteCloser
	select {
	case stream = <-arrival:
	case err = <-ended:
		if err == nil {
			err = ErrRelayEnded
		}
	case <-ctx.Done():
		// The command may be waiting for its scheduler, or for a node that does not answer.
		withdraw()
		<-ended
		err = ctx.Err()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.expected, plan.Instance)
	if len(arrival) > 0 {
		_ = (<-arrival).Close()
	}
	return PortRelay{Instance: plan.Instance, Stream: stream}, err
}

// command returns the command with which the job's scheduler starts a relay.
func (h *PortHub) command(
	ctx context.Context, job *jobinfo.Job, process resourcemgr.Process, plan relay.ForwardPlan,
) (relay.NodeCommand, error) {
	encoded, err := json.Marshal(plan)
	if err != nil {
		return relay.NodeCommand{}, err
	}
	line := shell.Line(shell.Words(h.program, "relay", "forward", string(encoded)))
	// With that variable, a search for the job's programs passes over the relay.
	code := fmt.Sprintf("%s; export %s=%d; exec %s </dev/null\n",
		shell.DefineNewline, relay.RanksVariable, process.Rank, line)

	name := "enter." + plan.Instance
	scripts := map[string]shell.Word{process.Host: shell.Word(path.Join(plan.Directory, name))}
	ways, err := h.connector.Nodes.WaysIn(ctx, job.ID, job.TaskIndex, scripts)
	if err != nil {
		return relay.NodeCommand{}, err
	}
	way := ways[process.Host]
	command := relay.NodeCommand{Argv: way.Argv, Env: way.Env, Unset: way.Unset, Input: code}
	if !strings.Contains(strings.Join(slices.Concat(way.Argv, way.Env), " "), name) {
		return command, nil
	}
	host, err := h.connector.Hosts.Return(ctx, h.visit)
	if err != nil {
		return relay.NodeCommand{}, err
	}
	return command, host.Write(ctx, map[string]string{name: code})
}
