package sharedlogin

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

// sharedLink is a holder's link, as a user sees it.
type sharedLink struct {
	holder *attachment
	number int
	// ctx ends with the link or the attachment, and its cause is the link's error.
	ctx  context.Context
	fail context.CancelCauseFunc
}

func (l *sharedLink) Done() <-chan struct{} { return l.ctx.Done() }
func (l *sharedLink) Close()                { l.holder.leave() }

func (l *sharedLink) Err() error {
	// The attachment ends a moment before its links do.
	if err := context.Cause(l.holder.ctx); err != nil {
		l.fail(err)
	}
	return context.Cause(l.ctx)
}

func (l *sharedLink) Host(ctx context.Context, shell, code string) (host.Host, error) {
	return l.host(ctx, setup{shell, code}, false)
}

func (l *sharedLink) host(ctx context.Context, s setup, recall bool) (host.Host, error) {
	h := &sharedHost{link: l, setup: s}
	if err := h.learn(ctx, recall); err != nil {
		return nil, err
	}
	return h, nil
}

// Recall is Host without a round trip, if another process has had the same host of this login. The account's
// profile, or a file that the setup reads, may have changed since. So call Refresh before acting on the host.
func (l Login) Recall(ctx context.Context, shell, code string) (host.Host, error) {
	if shared, ok := l.Link.(*sharedLink); ok {
		return shared.host(ctx, setup{shell, code}, true)
	}
	return l.Host(ctx, shell, code)
}

// IsRecalled reports whether a host is as another process found it.
func IsRecalled(machine host.Host) bool {
	shared, ok := machine.(*sharedHost)
	return ok && shared.facts.Load().Recalled
}

// Refresh runs the profile and the setup for a host from Recall, unless that has been done.
func Refresh(ctx context.Context, machine host.Host) error {
	if shared, ok := machine.(*sharedHost); ok && IsRecalled(shared) {
		return shared.learn(ctx, false)
	}
	return nil
}

// begin starts a call, unless the link has died.
func (l *sharedLink) begin(ctx context.Context, method string, given request) (*exchange, error) {
	if err := l.Err(); err != nil {
		return nil, err
	}
	return l.holder.begin(ctx, method, given)
}

// result waits for a call's next reply, and returns the error in it.
func (l *sharedLink) result(ctx context.Context, e *exchange) (reply, error) {
	r, err := e.nextReply(ctx)
	if err != nil {
		return r, err
	}
	if r.Lost != nil {
		l.fail(r.Lost.err())
	}
	return r, r.Error.err()
}

// sharedHost is a host whose methods run in the holder.
type sharedHost struct {
	link  *sharedLink
	setup setup
	facts atomic.Pointer[facts]
}

func (h *sharedHost) learn(ctx context.Context, recall bool) error {
	r, err := h.call(ctx, learnMethod, request{Link: h.link.number, Setup: h.setup, Recall: recall})
	if err == nil {
		h.facts.Store(&r.Facts)
	}
	return err
}

func (h *sharedHost) begin(ctx context.Context, method string, given request) (*exchange, error) {
	if known := h.facts.Load(); known != nil {
		given.Host = known.Handle
	}
	return h.link.begin(ctx, method, given)
}

// call is for a method with neither input nor output.
func (h *sharedHost) call(ctx context.Context, method string, given request) (reply, error) {
	e, err := h.begin(ctx, method, given)
	if err != nil {
		return reply{}, err
	}
	defer e.close()
	return h.link.result(ctx, e)
}

// stream is for a method with output. Once it has returned, nothing more is written to stdout.
func (h *sharedHost) stream(
	ctx context.Context, method string, given request, stdin io.Reader, stdout io.Writer,
) (host.Result, error) {
	e, err := h.begin(ctx, method, given)
	if err != nil {
		return host.Result{}, err
	}
	defer e.close()
	go func() {
		if stdin != nil {
			_, _ = io.Copy(e.channel, stdin)
		}
		_ = e.channel.CloseWrite()
	}()
	out := host.NewGate(stdout)
	defer out.Shut()
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(out, e.channel)
		if method == runMethod {
			// A command goes on when its output is no longer wanted.
			_, err = io.Copy(io.Discard, e.channel)
		}
		copied <- err
	}()
	select {
	case <-ctx.Done():
		return host.Result{}, ctx.Err()
	case err := <-copied:
		if err != nil {
			return host.Result{}, err
		}
	}
	r, err := h.link.result(ctx, e)
	return r.Result, err
}

func (h *sharedHost) Name() string              { return h.facts.Load().Name }
func (h *sharedHost) User() string              { return h.facts.Load().User }
func (h *sharedHost) Node() string              { return h.facts.Load().Node }
func (h *sharedHost) Sh() string                { return h.facts.Load().Sh }
func (h *sharedHost) Environ() host.Environment { return h.facts.Load().Env }
func (h *sharedHost) Getenv(name string) string { return h.Environ().Get(name) }

func (h *sharedHost) Write(ctx context.Context, files ...host.File) error {
	_, err := h.call(ctx, writeMethod, request{Files: files})
	return err
}

func (h *sharedHost) Read(ctx context.Context, paths ...string) ([]jobscript.File, error) {
	r, err := h.call(ctx, readMethod, request{Names: paths})
	return r.Files, err
}

func (h *sharedHost) ReadAt(ctx context.Context, path string, offset int64, limit int) ([]byte, int64, error) {
	r, err := h.call(ctx, readAtMethod, request{Path: path, Offset: offset, Limit: limit})
	return r.Data, r.Size, err
}

func (h *sharedHost) List(ctx context.Context, folder string) ([]string, error) {
	r, err := h.call(ctx, listMethod, request{Path: folder})
	return r.Names, err
}

func (h *sharedHost) Remove(ctx context.Context, path string) error {
	_, err := h.call(ctx, removeMethod, request{Path: path})
	return err
}

func (h *sharedHost) Lacks(ctx context.Context, programs ...string) ([]string, error) {
	r, err := h.call(ctx, lacksMethod, request{Names: programs})
	return r.Names, err
}

func (h *sharedHost) Run(ctx context.Context, command host.Command, stdout io.Writer) (host.Result, error) {
	result, err := h.stream(ctx, runMethod, request{Command: command}, nil, stdout)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return host.Result{}, host.NoAnswer(command, ctx.Err())
	}
	return result, err
}

func (h *sharedHost) Detach(ctx context.Context, command host.Command) (int, error) {
	r, err := h.call(ctx, detachMethod, request{Command: command})
	return r.PID, err
}

func (h *sharedHost) Stream(
	ctx context.Context, script string, agent host.AgentOffer, stdin io.Reader, stdout io.Writer,
) (host.Result, error) {
	return h.stream(ctx, streamMethod, request{Script: script, Agent: agent}, stdin, stdout)
}

func (h *sharedHost) Converse(
	ctx context.Context, command host.Command, stdin io.Reader, stdout io.Writer,
) (host.Result, error) {
	return h.stream(ctx, converseMethod, request{Command: command}, stdin, stdout)
}

// expectInterval is how often a watcher looks whether it expects a file.
const expectInterval = 50 * time.Millisecond

func (h *sharedHost) Watch(ctx context.Context, folder string, expected func() bool, take func(names []string)) error {
	err := h.watch(ctx, folder, expected, take)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // That is how a watch ends.
	}
	return err
}

func (h *sharedHost) watch(ctx context.Context, folder string, expected func() bool, take func(names []string)) error {
	e, err := h.begin(ctx, watchMethod, request{Path: folder})
	if err != nil {
		return err
	}
	defer e.close()
	looks := time.NewTicker(expectInterval)
	defer looks.Stop()
	for told := byte(0); ; {
		if expected() != (told == 1) {
			told = 1 - told
			_, _ = e.channel.Write([]byte{told})
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-looks.C:
		case names, open := <-e.requests:
			if !open {
				_, err := h.link.result(ctx, e)
				return err
			}
			take(strings.Split(string(names.Payload), "\x00"))
			_ = names.Reply(true, nil)
		}
	}
}

func (h *sharedHost) Terminal(ctx context.Context, command host.Command) (host.Terminal, error) {
	e, err := h.begin(ctx, terminalMethod, request{Command: command})
	if err != nil {
		return nil, err
	}
	if _, err := h.link.result(ctx, e); err != nil {
		e.close()
		return nil, err
	}
	return &sharedTerminal{link: h.link, exchange: e}, nil
}

// sharedTerminal is a terminal in the holder.
type sharedTerminal struct {
	link     *sharedLink
	exchange *exchange
}

func (t *sharedTerminal) Read(data []byte) (int, error) {
	n, err := t.exchange.channel.Read(data)
	if err != nil {
		// The last reply says whether the link has died.
		_, _ = t.link.result(context.Background(), t.exchange)
		t.exchange.close()
	}
	return n, err
}

func (t *sharedTerminal) Write(data []byte) (written int, err error) {
	for part := range slices.Chunk(data, 32<<10) {
		if err := t.request(typeRequest, part); err != nil {
			return written, err
		}
		written += len(part)
	}
	return written, nil
}

func (t *sharedTerminal) Resize(rows, columns int) error {
	return t.request(resizeRequest, ssh.Marshal(windowSize{uint32(rows), uint32(columns)}))
}

func (t *sharedTerminal) request(kind string, payload []byte) error {
	done, err := t.exchange.channel.SendRequest(kind, true, payload)
	if err == nil && !done {
		return errors.New("the input was not taken")
	}
	return err
}

func (t *sharedTerminal) Close() error {
	t.exchange.close()
	return nil
}
