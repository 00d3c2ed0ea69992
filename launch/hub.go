package launch

import (
	"context"
	"io"
	"path"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/resourcemgr"
)

func hubConfig(site *resourcemgr.Site, parts definitions.RelayParts) relay.HubConfig {
	// A scheduler whose submit command is the job itself runs it on the same machine.
	here := site.Definition.Commands.Get(definitions.Submit).Detach
	return relay.HubConfig{Directory: site.Place.Directory.Text(), Loopback: here, Address: parts.Address, Ports: parts.Ports}
}

func runHub(ctx context.Context, w *resourcemgr.JobHost, program string, stdin io.Reader, stdout io.Writer) error {
	code, stderr, err := w.Converse(ctx, []string{program, "relay", "hub"}, stdin, stdout)
	if err == nil && code != 0 {
		err = fault.New(fault.Unreachable, "the debug hub on %s has failed: %s", w.Where(), strings.TrimSpace(stderr))
	}
	return err
}

// openHub connects to the relays that a job starts its ranks under, and stays connected across a lost link.
func (s *Service) openHub(ctx context.Context, job *knownJob, arrived func(relay.Hello, io.ReadWriteCloser), note func(string)) (*debug.Hub, error) {
	if !relay.CanDrive(job.found.Protocol) {
		return nil, fault.New(fault.Unsupported, "job %s was submitted by another version of Slipway, whose debug relay this one cannot speak to; use that version, or submit it again", job.ID)
	}
	w, err := s.RM.Hosts.Of(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	_, _, parts, err := s.relayParts(&job.launch, &w.Site)
	if err != nil {
		return nil, err
	}
	return debug.OpenHub(ctx, debug.HubOptions{
		Config: hubConfig(&w.Site, parts), Grace: parts.Grace, Arrived: arrived, Note: note,
		Run: func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
			w, err := s.RM.Hosts.Revisit(ctx, job.ID)
			if err != nil {
				return err
			}
			return runHub(ctx, w, job.found.Relays.Hub, stdin, stdout)
		},
	})
}

// installRelays makes sure that the host has the relays.
func installRelays(ctx context.Context, w *resourcemgr.JobHost, processor string, progress Progress) (debug.Relays, error) {
	installer := debug.Installer{Shell: shellOf(w), Host: w.Where(), Directory: path.Clean(w.Directory.Text()), Progress: progress.willCopy}
	return installer.Install(ctx, processor)
}
