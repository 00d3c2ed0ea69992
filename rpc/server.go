// Package rpc is the JSON-RPC door: the method table, its thin handlers, and the
// OpenRPC document that is generated from them. The framing is in internal/wire.
package rpc

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch"
	"slipway/resourcemgr"
	"slipway/rpc/internal/wire"
)

// MaxMessage is the most bytes that a message may have.
const MaxMessage = wire.MaxMessage

// Options says where the service keeps things.
type Options struct {
	Version string
	// Managers and State are folders, and Definitions are searched in order.
	Managers, State string
	Definitions     []string
	// Prompts is whether the client answers auth/prompt without having said so in initialize.
	Prompts bool
}

type server struct {
	version  string
	peer     *wire.Peer
	catalog  *definitions.Catalog
	jobs     *resourcemgr.Service
	launches *launch.Service

	// arrivals orders the requests that register something, and turns those that act on one job.
	arrivals, turns queues
	subscriptions   subscriptions
	// prompts is whether the client answers auth/prompt.
	prompts atomic.Bool
	door    door
}

// Serve answers one client until its input ends, it asks for shutdown, or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{version: options.Version, peer: wire.NewPeer(in, out)}
	s.launches = newService(options, resourcemgr.Options{
		Ask:            s.ask,
		JobChanged:     func(job resourcemgr.Job) { s.peer.Notify(jobChanged, job.ID, job) },
		JobForgotten:   func(id string) { s.peer.Notify(jobForgotten, id, jobParams{id}) },
		ManagerChanged: func(manager resourcemgr.Manager) { s.peer.Notify(managerChanged, manager.Name, manager) },
	})
	s.catalog, s.jobs = s.launches.Catalog, s.launches.Jobs
	defer s.jobs.Close()
	defer s.launches.Close()
	defer s.door.close()
	s.prompts.Store(options.Prompts)
	return s.peer.Serve(ctx, s.dispatch)
}

// newService takes only the functions from client.
func newService(options Options, client resourcemgr.Options) *launch.Service {
	client.Managers, client.State, client.Catalog = options.Managers, options.State, definitions.NewCatalog(options.Definitions)
	return &launch.Service{Catalog: client.Catalog, Jobs: resourcemgr.New(client)}
}

// request is one call of a method.
type request struct {
	*server
	*wire.Call
	ctx context.Context
	// registered lets the requests that came after this one start.
	registered func()
}

// method is one row of the method table.
type method struct {
	name, summary  string
	params, result reflect.Type
	run            func(*request) (any, error)
	// ordered makes later requests wait until this one has called registered, or has ended.
	ordered bool
}

// checker is params that can say what else is wrong with them when they could be read only in part.
type checker interface {
	check(*request) fault.Problems
}

func handle[P, R any](name, summary string, handler func(*request, *P) (R, error)) method {
	return method{name: name, summary: summary, params: reflect.TypeFor[P](), result: reflect.TypeFor[R](), run: func(r *request) (any, error) {
		params, text := new(P), r.Params
		if text == nil || string(text) == "[]" {
			text = []byte("{}")
		}
		problems := document.DecodeJSON(text, params)
		if len(problems) == 0 {
			return handler(r, params)
		}
		if more, ok := any(params).(checker); ok {
			problems = append(problems, slices.DeleteFunc(more.check(r), func(p fault.Problem) bool {
				// A value that could not be read would be reported again as a missing one.
				return slices.ContainsFunc(problems, func(known fault.Problem) bool { return strings.HasPrefix(p.Key, known.Key) || known.Key == "" })
			})...)
		}
		return nil, problems.Err()
	}}
}

func (m method) inOrder() method {
	m.ordered = true
	return m
}

func (s *server) dispatch(call *wire.Call) wire.Work {
	table := methods()
	i := slices.IndexFunc(table, func(m method) bool { return m.name == call.Method })
	if i < 0 {
		return func(context.Context) (any, error) {
			return nil, fmt.Errorf("%w %.100q%s; rpc.discover lists the methods", wire.ErrNoMethod, call.Method, fault.Suggest(call.Method, Methods()))
		}
	}
	earlier, registered := s.arrivals.last(""), func() {}
	if table[i].ordered {
		earlier, registered = s.arrivals.join("")
	}
	return func(ctx context.Context) (any, error) {
		defer registered()
		// Even a cancelled request waits, so that those behind it keep their order.
		<-earlier
		return table[i].run(&request{server: s, Call: call, ctx: ctx, registered: registered})
	}
}

// takeTurn waits for the earlier requests with the same key, while others go ahead.
func (r *request) takeTurn(key string) (done func()) {
	earlier, done := r.turns.join(key)
	r.registered()
	select {
	case <-earlier:
	case <-r.ctx.Done():
	}
	return done
}

// queues keeps requests in their order of arrival, under any number of keys.
type queues struct {
	mu    sync.Mutex
	tails map[string]chan struct{}
}

var nobody = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// last returns a channel that closes when the last in the queue leaves it.
func (q *queues) last(key string) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if tail := q.tails[key]; tail != nil {
		return tail
	}
	return nobody
}

// join is last, and also takes the next place. Calls for one key must not overlap.
func (q *queues) join(key string) (earlier <-chan struct{}, leave func()) {
	earlier, own := q.last(key), make(chan struct{})
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.tails == nil {
		q.tails = map[string]chan struct{}{}
	}
	q.tails[key] = own
	return earlier, sync.OnceFunc(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if close(own); q.tails[key] == own {
			delete(q.tails, key)
		}
	})
}
