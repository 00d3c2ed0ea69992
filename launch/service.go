// Package launch turns a launch description into a job, and looks into the jobs that come of it.
//
// This package only wires together the parts below it. A submission reads one way:
// description, internal/render, internal/prepare, and from submission on to resourcemgr.
package launch

import (
	"slipway/definitions"
	"slipway/launch/browse"
	"slipway/launch/check"
	"slipway/launch/checkers"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/debug/sampling"
	"slipway/launch/debug/servers"
	"slipway/launch/debug/sessions"
	"slipway/launch/description"
	"slipway/launch/fetch"
	"slipway/launch/form"
	"slipway/launch/forward"
	"slipway/launch/internal/prepare"
	"slipway/launch/internal/render"
	"slipway/launch/profile/collect"
	"slipway/launch/resolve"
	"slipway/launch/study"
	"slipway/launch/submission"
	"slipway/resourcemgr"
)

// Service is all that can be done with launches.
type Service struct {
	Importer  *description.Importer
	Submitter *submission.Submitter
	Forms     *form.Builder
	Resolver  *resolve.Resolver
	Fetcher   *fetch.Fetcher
	Browser   *browse.Browser
	Profiles  *collect.Collector
	Checkers  *checkers.Collector
	Sessions  *sessions.Starter
	Stacks    *sampling.Sampler
	Servers   *servers.Servers
	Forwards  *forward.Forwards
	Checker   *check.Checker

	StudyPlanner *study.Planner
	Studies      *study.Reader
}

// New returns a Service for the managers and jobs of rm. It starts nothing until it is used.
func New(catalog *definitions.Catalog, rm *resourcemgr.Service) *Service {
	renderer := render.Renderer{Catalog: catalog}
	preparer := prepare.Preparer{Renderer: renderer}
	relays := &jobrelays.Connector{Renderer: renderer, Hosts: rm.Hosts, Nodes: rm.Ranks}
	submitter := &submission.Submitter{
		Renderer: renderer,
		Preparer: preparer,
		Managers: rm.Managers,
		Sites:    rm.Hosts,
		Jobs:     rm.Jobs,
		Queue:    rm.Submitter,
	}
	fetcher := &fetch.Fetcher{Renderer: renderer, Jobs: rm.Jobs, Hosts: rm.Hosts}
	profiles := &collect.Collector{Renderer: renderer, Jobs: rm.Jobs, Hosts: rm.Hosts}
	return &Service{
		Importer:  &description.Importer{Catalog: catalog, Managers: rm.Managers},
		Submitter: submitter,
		Forms:     &form.Builder{Catalog: catalog, Managers: rm.Managers, Previewer: submitter},
		Resolver: &resolve.Resolver{
			Renderer: renderer,
			Drafter:  submitter,
			Hosts:    rm.Hosts,
			Jobs:     rm.Jobs,
			Ranks:    rm.Ranks,
			Relays:   relays,
		},
		Fetcher:  fetcher,
		Browser:  &browse.Browser{Renderer: renderer, Hosts: rm.Hosts, Jobs: fetcher, Schedulers: rm.Cluster},
		Profiles: profiles,
		Checkers: &checkers.Collector{Jobs: rm.Jobs, Hosts: rm.Hosts, Records: rm.Control},
		Sessions: sessions.NewStarter(sessions.Parts{
			Catalog:   catalog,
			Submitter: submitter,
			Preparer:  preparer,
			Relays:    relays,
			Jobs:      rm.Jobs,
			Hosts:     rm.Hosts,
			Ranks:     rm.Ranks,
			Output:    rm.Output,
			Control:   rm.Control,
		}),
		Stacks:   &sampling.Sampler{Jobs: rm.Jobs, Ranks: rm.Ranks, Relays: relays},
		Servers:  servers.New(rm.Jobs, rm.Hosts, relays),
		Forwards: forward.New(rm.Jobs, rm.Ranks, relays),
		Checker: &check.Checker{
			Submitter: submitter,
			Managers:  rm.Managers,
			Jobs:      rm.Jobs,
			Control:   rm.Control,
			Output:    rm.Output,
			Terminals: rm.Terminals,
			Ranks:     rm.Ranks,
			Cluster:   rm.Cluster,
			Pruner:    rm.Pruner,
		},
		StudyPlanner: &study.Planner{Renderer: renderer, Drafter: submitter},
		Studies:      &study.Reader{Jobs: rm.Jobs, Profiles: profiles},
	}
}

// Close ends the connections to gdbservers and to ports. Whoever has started a debug session ends that.
func (s *Service) Close() {
	s.Forwards.Close()
	s.Servers.Close()
}
