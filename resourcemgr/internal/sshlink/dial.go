// Package sshlink logs in to a host as the user's own ssh would, through any jump
// hosts, and notices when that link dies. It neither runs commands nor reconnects.
//
// OpenSSH is the only reliable reader of its own configuration, so each hop's
// settings come from "ssh -G". The protocol is spoken by x/crypto/ssh, so that
// prompts can go to an editor and no ssh program is needed.
//
// Errors are of kind fault.Auth where trying again could lock an account or trust
// the wrong host, fault.Invalid where a setting or file must be mended, and
// fault.Unreachable where trying again may help.
package sshlink

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway/definitions/fault"
)

// Prompt is a question for the user. Its message names the hop that it is about.
type Prompt struct {
	// Kind is "password", "passphrase", "challenge" (keyboard-interactive) or
	// "hostKey", where the answer "yes" accepts the key and records it.
	Kind, Message string
	// Echo says that the answer is no secret.
	Echo bool
}

// Dialer makes links to one host. It must not be copied after its first Dial.
type Dialer struct {
	// Host is an alias or [user@]host[:port], after any jump hosts and their commas.
	Host string
	// ConfigFile is empty for the user's own SSH configuration.
	ConfigFile string
	// Ask puts a question to the user. If it is nil or fails, so does a login that needs it.
	Ask func(ctx context.Context, p Prompt) (string, error)

	// unlocked holds decrypted keys by the digest of their files, so that a
	// reconnect needs no passphrase.
	unlocked sync.Map
	// Tests set these to shorten the wait for the verdict on a secret, or for a ControlMaster.
	verdictTimeoutInTests, masterTimeoutInTests time.Duration
}

// Tokens in ProxyJump can make a new name at every level, so a loop need not repeat one.
const maxNesting = 32

// Dial logs in. ctx bounds only that, and not the life of the link.
func (d *Dialer) Dial(ctx context.Context) (*Link, error) {
	route, err := parseRoute(d.Host)
	if err != nil {
		return nil, err
	}
	link := newLink(context.WithoutCancel(ctx), d.Host)
	stop := context.AfterFunc(ctx, func() {
		kind := fault.Cancelled
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			kind = fault.Unreachable
		}
		link.fail(fault.New(kind, "gave up connecting to %s: %w", d.Host, ctx.Err()))
	})
	last, err := d.reach(link, route, nil)
	if !stop() {
		<-link.Done()
	}
	if err != nil {
		link.fail(err)
	}
	if cause := link.Err(); cause != nil {
		// A link that broke over a secret must not look worth another try.
		if err != nil && fault.Of(err).Kind == fault.Auth && fault.Of(cause).Kind == fault.Unreachable {
			return nil, err
		}
		return nil, cause
	}
	link.last = last
	return link, nil
}

// reach logs in to the end of a route. It works backwards, so that a ControlMaster
// spares all hops before its own, and a loop is found before any login. waiting
// holds the routes whose ProxyJump led here.
func (d *Dialer) reach(link *Link, route route, waiting []string) (*connection, error) {
	if slices.Contains(waiting, route.String()) || len(waiting) > maxNesting {
		return nil, fault.New(fault.Invalid,
			"the jump hosts form a loop (%s needs %s); set ProxyJump none for the first gateway",
			strings.Join(waiting, " needs "), route)
	}
	h, err := resolve(link.ctx, d.ConfigFile, route)
	if err != nil {
		return nil, err
	}
	if master := d.joinMaster(link.ctx, h); master != nil {
		link.add(master)
		return master, nil
	}
	// As in ssh, only the first of a list of jump hosts may have a proxy of its own.
	jumps := route[:len(route)-1]
	if len(jumps) == 0 {
		jumps, err = h.jumps(d.ConfigFile)
		if err != nil {
			return nil, err
		}
		waiting = append(waiting, route.String())
	}
	var gateway *connection
	if len(jumps) > 0 {
		gateway, err = d.reach(link, jumps, waiting)
		if err != nil {
			return nil, err
		}
	}
	return d.logIn(link, h, gateway)
}

// connect opens the stream that a hop's SSH will run over.
func connect(link *Link, h *hop, gateway *connection) (net.Conn, error) {
	if gateway != nil {
		return connectThrough(link, h, gateway)
	}
	if h.get("proxycommand") != "" {
		return startProxy(h)
	}
	network := map[string]string{"inet": "4", "inet6": "6"}[h.get("addressfamily")]
	conn, err := new(net.Dialer).DialContext(link.ctx, "tcp"+network, h.endpoint())
	if err != nil {
		return nil, fault.New(fault.Unreachable,
			"cannot reach %s: %w; check its name and port, and your network or VPN", h, err)
	}
	return conn, nil
}

func connectThrough(link *Link, h *hop, gateway *connection) (net.Conn, error) {
	conn, err := gateway.forward(link.ctx, h.get("hostname"), h.get("port"))
	if err == nil {
		return conn, nil
	}
	refusal, refused := errors.AsType[*ssh.OpenChannelError](err)
	if !refused {
		return nil, link.lost(gateway, err)
	}
	if refusal.Reason == ssh.Prohibited {
		return nil, fault.New(fault.Unreachable,
			"%s does not allow jumps to %s; check the host's name and port, or ask the site for its way in",
			gateway.hop, h)
	}
	return nil, fault.New(fault.Unreachable,
		"cannot reach %s from %s: %s; check its name and port, and that it is up",
		h, gateway.hop, printable(refusal.Message))
}
