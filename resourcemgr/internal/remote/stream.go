package remote

import (
	"context"
	"io"
	"strings"

	"slipway/resourcemgr/host"
)

func (h *sshHost) Stream(
	ctx context.Context, script string, agent host.AgentOffer, stdin io.Reader, stdout io.Writer,
) (host.Result, error) {
	surroundings, _ := h.recreate(h.login)
	return h.stream(ctx, surroundings+script, sessionOptions{use: forStream, agent: h.agentFor(agent)}, stdin, stdout)
}

func (h *sshHost) Converse(
	ctx context.Context, command host.Command, stdin io.Reader, stdout io.Writer,
) (host.Result, error) {
	result, err := h.stream(ctx, h.execScript(command), sessionOptions{use: forConversation}, stdin, stdout)
	if err != nil {
		return result, err
	}
	return result, h.startError(command, result.Stderr)
}

// agentFor returns the socket of the agent to forward, for a process that has offered its own.
func (h *sshHost) agentFor(offer host.AgentOffer) string {
	if offer.Env == nil {
		return ""
	}
	return h.link.login.AgentToForward(offer.Env.Get)
}

// execScript returns a script that turns a new shell into a command.
func (h *sshHost) execScript(command host.Command) string {
	_, definition := h.define(command)
	return source("command.sh") + definition + h.invoke("exec", command)
}

func (h *sshHost) stream(
	ctx context.Context, script string, options sessionOptions, stdin io.Reader, stdout io.Writer,
) (host.Result, error) {
	c, err := h.link.startPrivate(ctx, script, options)
	if err != nil {
		return host.Result{}, err
	}
	defer c.close()
	go func() {
		if stdin != nil {
			_, _ = io.Copy(c.stdin, stdin)
		}
		_ = c.stdin.Close()
	}()
	out := host.NewGate(stdout)
	defer out.Shut()
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(out, c.stdout)
		if err == nil {
			<-c.ended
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
	result := host.Result{Stderr: c.stderr.String()}
	if _, own, marked := strings.Cut(result.Stderr, c.mark); marked {
		result.Stderr = own
	}
	if c.exitErr != nil {
		return result, h.link.earlyEnd(result.Stderr)
	}
	result.ExitCode, result.Killed = c.exit.Code, c.exit.Killed
	return result, nil
}
