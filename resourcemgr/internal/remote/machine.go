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

// machine is the host at the end of a link.
type machine struct {
	link *Link
	// node is its own name, which differs between the login nodes behind one alias.
	node, user, tarOptions string
	// plain is what every session starts with, login what the account's profile
	// makes of that, and ready what the manager's setup makes of the login.
	plain, login, ready host.Surroundings
	// kept holds when each file of mode Keep was last seen to.
	kept sync.Map
}

// Host returns the link's host. Its commands get the surroundings of the account's
// login shell and then, with a shell or setup, those that come of them.
func (l *Link) Host(ctx context.Context, shell, setup string) (host.Host, error) {
	h := &machine{link: l}
	if err := h.survey(ctx); err != nil {
		if ctx.Err() == nil {
			// A login that runs no shell is of no use.
			l.fail(err)
		}
		return nil, err
	}
	if h.ready = h.login; shell == "" && setup == "" {
		return h, nil
	}
	ready, err := host.SetUp(ctx, profiled{h}, shell, setup)
	h.ready = ready
	return h, err
}

func (h *machine) Name() string              { return h.link.name }
func (h *machine) Node() string              { return h.node }
func (h *machine) User() string              { return h.user }
func (h *machine) Getenv(name string) string { return h.ready.Env.Get(name) }

func (h *machine) Sh() string {
	if h.ready.Env.NeedsBash() || h.login.Env.NeedsBash() {
		return host.Bash
	}
	return ""
}

// recreate returns code that turns a shell's surroundings into s. It leaves the
// variables that sh cannot hold, such as bash's functions, as arguments for env.
func (h *machine) recreate(s host.Surroundings) (code string, odd []string) {
	var out strings.Builder
	// The kept shells have changed the first three.
	absent := map[string]bool{"LC_ALL": true, "CDPATH": true, "TAR_OPTIONS": true}
	for _, variable := range h.plain.Env {
		if name, _, _ := strings.Cut(variable, "="); shell.IsVariableName(name) {
			absent[name] = true
		}
	}
	for _, variable := range s.Env {
		switch name, _, _ := strings.Cut(variable, "="); {
		case !shell.IsVariableName(name):
			odd = append(odd, variable)
		case name != "PWD":
			// With command, one that is read-only does not end the shell.
			fmt.Fprintf(&out, "command export %s\n", shellescape.Quote(variable))
			fallthrough
		default:
			delete(absent, name)
		}
	}
	out.WriteString(line("command unset slipway_code", slices.Sorted(maps.Keys(absent))...))
	return "{\n" + out.String() + s.Limits + ":\n} 2>/dev/null\n", odd
}
