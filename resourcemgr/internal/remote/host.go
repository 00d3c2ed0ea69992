package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
)

// sshHost is the host at the end of a link.
type sshHost struct {
	link *Link
	// node is its own name, which differs between the login nodes behind one alias.
	node, user string
	// tarOptions are the best that its tar understands.
	tarOptions string
	// plain is what every session starts with, login what the account's profile
	// makes of that, and ready what the manager's setup makes of the login.
	plain, login, ready host.Surroundings
	// kept holds when each file of mode Keep was last written, by its path.
	kept sync.Map
}

// Host returns the link's host. Its commands get the surroundings of the account's
// login shell and then, with a shell or setup, those that come of them.
func (l *Link) Host(ctx context.Context, shell, setup string) (host.Host, error) {
	h := &sshHost{link: l}
	if err := h.inspect(ctx); err != nil {
		if ctx.Err() == nil && !l.hasWorked.Load() {
			// A login that runs no shell is of no use. One that has run some may carry the work of other processes.
			l.fail(err)
		}
		return nil, err
	}
	l.hasWorked.Store(true)
	h.ready = h.login
	if shell == "" && setup == "" {
		return h, nil
	}
	ready, err := host.SetUp(ctx, profileHost{h}, shell, setup)
	h.ready = ready
	return h, err
}

func (h *sshHost) Name() string              { return h.link.name }
func (h *sshHost) Node() string              { return h.node }
func (h *sshHost) User() string              { return h.user }
func (h *sshHost) Getenv(name string) string { return h.ready.Env.Get(name) }

func (h *sshHost) Environ() host.Environment { return h.ready.Env }

func (h *sshHost) Sh() string {
	if h.ready.Env.NeedsBash() || h.login.Env.NeedsBash() {
		return host.Bash
	}
	return ""
}

// recreate returns code that turns a shell's surroundings into s. It leaves the
// variables that sh cannot hold, such as bash's functions, as arguments for env.
func (h *sshHost) recreate(s host.Surroundings) (code string, odd []string) {
	var out strings.Builder
	// absent ends up with the variables to unset. worker.sh changes these three.
	absent := map[string]bool{"LC_ALL": true, "CDPATH": true, "TAR_OPTIONS": true}
	for _, variable := range h.plain.Env {
		if name, _, _ := strings.Cut(variable, "="); shell.IsVariableName(name) {
			absent[name] = true
		}
	}
	for _, variable := range s.Env {
		name, _, _ := strings.Cut(variable, "=")
		if !shell.IsVariableName(name) {
			odd = append(odd, variable)
			continue
		}
		delete(absent, name)
		if name != "PWD" {
			// With command, one that is read-only does not end the shell.
			fmt.Fprintf(&out, "command export %s\n", shellescape.Quote(variable))
		}
	}
	out.WriteString(line("command unset slipway_code", slices.Sorted(maps.Keys(absent))...))
	// session.sh has found this.
	out.WriteString(`[ -z "${slipway_forwarded-}" ] || export SSH_AUTH_SOCK="$slipway_forwarded"` + "\n")
	return "{\n" + out.String() + s.Limits + ":\n} 2>/dev/null\n", odd
}
