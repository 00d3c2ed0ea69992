package remote

import (
	"context"
	"time"

	"slipway/resourcemgr/host"
)

// terminal is a session with a pseudo-terminal, which the server hangs up when it is closed.
type terminal struct{ *channel }

func (h *sshHost) Terminal(ctx context.Context, command host.Command) (host.Terminal, error) {
	missing, err := h.Lacks(ctx, command.Argv[0])
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		return nil, &host.NotInstalled{Program: missing[0], Host: h.Name()}
	}
	command.Env = append([]string{"TERM=xterm"}, command.Env...)
	options := sessionOptions{use: forConversation, terminal: true, agent: h.agentFor(command.Agent)}
	c, err := h.link.startPrivate(ctx, h.execScript(command), options)
	if err != nil {
		return nil, err
	}
	return terminal{c}, nil
}

func (t terminal) Read(data []byte) (int, error) { return t.stdout.Read(data) }

// Write gives up on a program that reads nothing.
func (t terminal) Write(data []byte) (int, error) {
	written := make(chan error, 1)
	go func() {
		_, err := t.stdin.Write(data)
		written <- err
	}()
	select {
	case err := <-written:
		return len(data), err
	case <-time.After(10 * time.Second):
		return 0, context.DeadlineExceeded
	}
}

func (t terminal) Resize(rows, columns int) error { return t.session.Resize(rows, columns) }

func (t terminal) Close() error {
	t.close()
	return nil
}
