// Package rpc is Slipway's JSON-RPC service: the method table in methods.go, its thin handlers in a file for each
// subject, and the OpenRPC document that is generated from them. The connection itself is in internal/wire.
package rpc

import (
	"context"
	"io"
	"sync/atomic"

	"slipway/definitions"
	"slipway/launch"
	"slipway/resourcemgr"
	"slipway/rpc/internal/wire"
)

// MaxMessage is the most bytes that a message may have.
const MaxMessage = wire.MaxMessage

// ErrorData is the data of an error reply.
type ErrorData = wire.ErrorData

// Progress is the params of $/progress.
type Progress = wire.Progress

// Options says where the service keeps things.
type Options struct {
	Version string
	// Managers and State are folders, and Definitions are searched in order.
	Managers, State string
	Definitions     []string
	// Prompts is whether the client answers auth/prompt without having said so in initialize.
	Prompts bool
	// LoginHolder is as in resourcemgr.Options.
	LoginHolder []string
	// SendPage, if set, gets the pages of job/follow in the place of job/outputted. It spares a client in this process
	// their encoding, which costs many times their reading. It may block until ctx ends. A raw page has no text.
	SendPage func(ctx context.Context, page Outputted) error
}

type server struct {
	version  string
	peer     *wire.Peer
	catalog  *definitions.Catalog
	rm       *resourcemgr.Service
	launches *launch.Service
	sendPage func(context.Context, Outputted) error

	// arrivals orders the requests that register something, and turns those that act on one job.
	arrivals, turns sequencer
	subscriptions   subscriptions
	// prompts is whether the client answers auth/prompt.
	prompts       atomic.Bool
	debugListener debugListener
}

// Serve answers one client until its input ends, it asks for shutdown, or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{version: options.Version, peer: wire.NewPeer(in, out), sendPage: options.SendPage}
	s.catalog = definitions.NewCatalog(options.Definitions)
	s.rm = newResourceManager(options, s.catalog, resourcemgr.Options{
		Ask:            s.ask,
		JobChanged:     func(job resourcemgr.Job) { s.peer.Notify(jobChanged, job.ID, job) },
		JobForgotten:   func(id string) { s.peer.Notify(jobForgotten, id, jobParams{id}) },
		ManagerChanged: func(manager resourcemgr.Manager) { s.peer.Notify(managerChanged, manager.Name, manager) },
		ManagerRemoved: func(name string) { s.peer.Notify(managerRemoved, name, nameParams{name}) },

		AllocationExpiring: func(job resourcemgr.Job) { s.peer.Notify(allocationExpiring, job.ID, job) },
	})
	s.launches = launch.New(s.catalog, s.rm)
	defer s.rm.Close()
	defer s.launches.Close()
	defer s.debugListener.close()
	s.prompts.Store(options.Prompts)
	return s.peer.Serve(ctx, s.dispatch)
}

// newResourceManager takes the folders from options, and the callbacks from jobs.
func newResourceManager(options Options, catalog *definitions.Catalog, jobs resourcemgr.Options) *resourcemgr.Service {
	jobs.Managers = options.Managers
	jobs.State = options.State
	jobs.Catalog = catalog
	jobs.LoginHolder = options.LoginHolder
	return resourcemgr.New(jobs)
}
