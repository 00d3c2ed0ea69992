package sshlink

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// agentKeys returns the keys of the hop's agent, which can sign until ctx ends.
func (l *login) agentKeys(ctx context.Context) []*identity {
	socket, allowed := l.hop.agentSocket(os.Getenv)
	if !allowed {
		return nil
	}
	signers, err := agentSigners(ctx, socket)
	if err != nil {
		l.notes = append(l.notes, fmt.Sprintf("cannot use the agent: %v", err))
	}
	var keys []*identity
	for _, signer := range signers {
		public, err := ssh.ParsePublicKey(signer.PublicKey().Marshal())
		if err != nil {
			continue
		}
		name := "the agent's " + ssh.FingerprintSHA256(certified(public))
		if certificate, ok := public.(*ssh.Certificate); ok {
			name += " with its certificate" + expiry(certificate)
		}
		keys = append(keys, &identity{
			name:   name,
			public: public,
			open:   func() (ssh.Signer, error) { return signer, nil },
			pause:  l.pause,
		})
	}
	return keys
}

// agentSocket follows IdentityAgent. An empty socket stands for the system's default, if it has one.
func (h *hop) agentSocket(getenv func(string) string) (socket string, allowed bool) {
	setting := h.settings["identityagent"]
	switch {
	case len(setting) == 0 || setting[0] == "SSH_AUTH_SOCK":
		return getenv("SSH_AUTH_SOCK"), true
	case setting[0] == "none":
		return "", false
	case strings.HasPrefix(setting[0], "$"):
		return os.Expand(setting[0], getenv), true
	}
	return expandHome(setting[0]), true
}

func agentSigners(ctx context.Context, socket string) ([]ssh.Signer, error) {
	conn, err := dialAgent(ctx, socket)
	if err != nil || conn == nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	// Given a Closer, the client reads while it writes, which blocks on a Windows pipe.
	return agent.NewClient(struct{ io.ReadWriter }{conn}).Signers()
}
