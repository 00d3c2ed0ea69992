package jobrelays

import (
	"context"
	"io"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/jobinfo"
	"slipway/resourcemgr"
)

// OpenHub connects to the relays that a job starts its ranks under, and stays connected across a lost link.
// arrived takes each relay, and note takes the lines for the user.
func (c *Connector) OpenHub(
	ctx context.Context, job *jobinfo.Job, arrived func(relay.Hello, io.ReadWriteCloser), note func(string),
) (*debug.Hub, error) {
	if !relay.CanDrive(job.Found.Protocol) {
		return nil, fault.New(fault.Unsupported, "job %s was submitted by another version of Slipway, "+
			"whose debug relay this one cannot speak to; use that version, or submit it again", job.ID)
	}
	host, err := c.Hosts.Of(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	_, parts, err := c.relayParts(job.Description, &host.Site)
	if err != nil {
		return nil, err
	}
	return debug.OpenHub(ctx, debug.HubOptions{
		Config:  hubConfig(&host.Site, parts),
		Grace:   parts.Grace,
		Arrived: arrived,
		Note:    note,
		Run: func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
			host, err := c.Hosts.Revisit(ctx, job.ID)
			if err != nil {
				return err
			}
			return runHub(ctx, host, job.Found.Relays.Hub, stdin, stdout)
		},
	})
}

func hubConfig(site *resourcemgr.Site, parts definitions.RelayParts) relay.HubConfig {
	return relay.HubConfig{
		Directory: site.Place.Directory.Text(),
		Loopback:  site.OneMachine,
		Address:   parts.Address,
		Ports:     parts.Ports,
	}
}

func runHub(ctx context.Context, host *resourcemgr.JobHost, program string, stdin io.Reader, stdout io.Writer) error {
	code, stderr, err := host.Converse(ctx, []string{program, "relay", "hub"}, stdin, stdout)
	if err != nil {
		return err
	}
	if code != 0 {
		return fault.New(fault.Unreachable, "the relays' hub on %s has failed: %s", host.Where(), strings.TrimSpace(stderr))
	}
	return nil
}
