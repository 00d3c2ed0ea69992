package sshlink

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// AgentToForward follows the last hop's ForwardAgent, for a process whose variables getenv reads.
// It returns the socket of the agent, or nothing if there is none to forward.
func (l *Link) AgentToForward(getenv func(string) string) string {
	h := l.last.hop
	setting := h.get("forwardagent")
	switch {
	case setting == "" || h.off("forwardagent"):
		return ""
	case l.last.shared:
		// A ControlMaster forwards its own agent, if it was started with ForwardAgent.
		return h.get("controlpath")
	case h.on("forwardagent"):
		socket, allowed := h.agentSocket(getenv)
		if allowed && socket == "" {
			return defaultAgent
		}
		return socket
	case strings.HasPrefix(setting, "$"):
		return getenv(strings.Trim(setting, "${}"))
	}
	return expandHome(setting)
}

// agentLender connects a server to the user's agent, but only while a session runs that was lent it. sshd has one
// agent socket for a whole login. Once any session has asked for it, every later one finds it in SSH_AUTH_SOCK.
type agentLender struct {
	// ctx ends with the link.
	ctx context.Context
	// binding is the request that tells an agent where it is forwarded to.
	binding []byte

	mu    sync.Mutex
	loans []*agentLoan
}

// agentLoan is one session's use of an agent. The connections that it has let through end with ctx.
type agentLoan struct {
	ctx    context.Context
	socket string
}

func newAgentLender(ctx context.Context, client *ssh.Client, hostKey, signature []byte) *agentLender {
	a := &agentLender{ctx: ctx, binding: ssh.Marshal(struct {
		HostKey, SessionID, Signature []byte
		Forwarding                    bool
	}{hostKey, client.SessionID(), signature, true})}
	requests := client.HandleChannelOpen("auth-agent@openssh.com")
	go func() {
		for request := range requests {
			go a.serve(request)
		}
	}()
	return a
}

// lend lets the server use an agent until end is called.
func (a *agentLender) lend(socket string) (end func()) {
	ctx, cancel := context.WithCancel(a.ctx)
	loan := &agentLoan{ctx, socket}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.loans = append(a.loans, loan)
	return func() {
		cancel()
		a.mu.Lock()
		defer a.mu.Unlock()
		a.loans = slices.DeleteFunc(a.loans, func(other *agentLoan) bool { return other == loan })
	}
}

// current returns the loans of the agent that was lent last. A server does not say which session a connection is for.
func (a *agentLender) current() []*agentLoan {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.loans), func(loan *agentLoan) bool {
		return loan.socket != a.loans[len(a.loans)-1].socket
	})
}

func (a *agentLender) serve(request ssh.NewChannel) {
	loans := a.current()
	if len(loans) == 0 {
		_ = request.Reject(ssh.Prohibited, "no build or interactive job runs")
		return
	}
	conn, err := dialAgent(a.ctx, loans[0].socket)
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "the agent does not answer")
		return
	}
	defer conn.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	go ssh.DiscardRequests(requests)
	served := make(chan struct{})
	defer close(served)
	go func() {
		for _, loan := range loans {
			select {
			case <-loan.ctx.Done():
			case <-served:
				return
			}
		}
		_, _ = channel.Close(), conn.Close()
	}()
	// Without this, an agent would take the server for a program on this machine, and ignore the limits of
	// "ssh-add -h". As for ssh, one that knows no such request serves all the same.
	_, _ = agent.NewClient(struct{ io.ReadWriter }{conn}).Extension("session-bind@openssh.com", a.binding)
	// Requests and replies take turns, since a Windows pipe cannot be written while it is read.
	for copyAgentMessage(conn, channel) == nil {
		if copyAgentMessage(channel, conn) != nil {
			return
		}
	}
}

// copyAgentMessage copies one message, of at most the length that ssh-agent takes.
func copyAgentMessage(to io.Writer, from io.Reader) error {
	var length uint32
	if err := binary.Read(from, binary.BigEndian, &length); err != nil {
		return err
	}
	if length > 256<<10 {
		return io.ErrShortBuffer
	}
	message := binary.BigEndian.AppendUint32(make([]byte, 0, 4+length), length)[:4+length]
	if _, err := io.ReadFull(from, message[4:]); err != nil {
		return err
	}
	_, err := to.Write(message)
	return err
}

// maxHandshake is more than a server sends before its keys take effect.
const maxHandshake = 256 << 10

// handshake keeps the start of what a server sends. An agent wants the signature in it, which x/crypto does not tell.
type handshake struct {
	*stream

	mu   sync.Mutex
	kept []byte
	over bool
}

func (h *handshake) Read(data []byte) (int, error) {
	n, err := h.stream.Read(data)
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.over && len(h.kept) < maxHandshake {
		h.kept = append(h.kept, data[:n]...)
	}
	return n, err
}

// proof returns the host key and its signature from the first key exchange, and keeps nothing more.
func (h *handshake) proof() (hostKey, signature []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	packets := append([]byte("\n"), h.kept...)
	h.kept, h.over = nil, true
	// Other lines may come before the version's.
	_, packets, _ = bytes.Cut(packets, []byte("\nSSH-"))
	_, packets, _ = bytes.Cut(packets, []byte("\n"))
	const kexReply, groupExchangeReply = 31, 33
	for {
		var packet struct {
			Body []byte
			Rest []byte `ssh:"rest"`
		}
		if ssh.Unmarshal(packets, &packet) != nil || len(packet.Body) < 2 {
			return nil, nil
		}
		packets = packet.Rest
		// A body begins with the length of its padding. In a group exchange, 31 is the group, which has fewer fields.
		kind, padding := packet.Body[1], int(packet.Body[0])
		if (kind != kexReply && kind != groupExchangeReply) || len(packet.Body) < 2+padding {
			continue
		}
		var reply struct{ HostKey, Share, Signature []byte }
		if ssh.Unmarshal(packet.Body[2:len(packet.Body)-padding], &reply) == nil {
			return reply.HostKey, reply.Signature
		}
	}
}
