package rpc

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync"

	"slipway/definitions"
	"slipway/launch"
	"slipway/launch/debug"
	"slipway/launch/debug/editors"
	"slipway/launch/debug/sampling"
	"slipway/launch/debug/servers"
	"slipway/resourcemgr"
	"slipway/resourcemgr/private"
	"slipway/rpc/dap"
)

// ServeDAP holds one debug session. It cannot ask for a password, but shares the login of any other process.
func ServeDAP(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	catalog := definitions.NewCatalog(options.Definitions)
	rm := newResourceManager(options, catalog, resourcemgr.Options{
		Ask:            func(context.Context, resourcemgr.Prompt) (string, error) { return "", errNoAnswer },
		JobChanged:     func(resourcemgr.Job) {},
		JobForgotten:   func(string) {},
		ManagerChanged: func(resourcemgr.Manager) {},
	})
	defer rm.Close()
	return dap.Serve(ctx, in, out, launch.New(catalog, rm))
}

// debugListener is where this process serves debug sessions, once debug/open has asked for that.
type debugListener struct {
	mu       sync.Mutex
	listener net.Listener
	end      context.CancelFunc
	sessions sync.WaitGroup
}

// debugAddress is the result of debug/open.
type debugAddress struct {
	Address string `json:"address" jsonschema:"A Unix socket, or on Windows a named pipe, that only this user can open. Each connection is one session."`
}

func openDebug(r *request, _ *nothing) (debugAddress, error) {
	address, err := r.debugListener.open(r.launches)
	return debugAddress{address}, err
}

// open starts to listen, unless that has been done, and returns the address.
func (d *debugListener) open(launches *launch.Service) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listener == nil {
		listener, err := private.Listen("dap")
		if err != nil {
			return "", err
		}
		ctx, end := context.WithCancel(context.Background())
		d.listener, d.end = listener, end
		d.sessions.Go(func() { d.accept(ctx, listener, launches) })
	}
	return d.listener.Addr().String(), nil
}

func (d *debugListener) accept(ctx context.Context, listener net.Listener, launches *launch.Service) {
	private.AcceptAll(listener, func(conn net.Conn) {
		d.sessions.Go(func() {
			defer conn.Close()
			if err := dap.Serve(ctx, conn, conn, launches); err != nil {
				slog.Warn("a debug session ended badly", "error", err)
			}
		})
	})
}

// close ends the sessions as if their clients had left.
func (d *debugListener) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listener != nil {
		_ = d.listener.Close()
		d.end()
		d.sessions.Wait()
	}
}

func debugStacks(r *request, p *sampling.Request) (debug.Stacks, error) {
	return r.launches.Stacks.Take(r.ctx, *p, r.report)
}

func debugConfigurations(r *request, p *servers.Request) (editors.Configurations, error) {
	return r.launches.Servers.Configurations(r.ctx, *p, r.report)
}
