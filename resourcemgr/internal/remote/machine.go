package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/host"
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
		return nil, err
	}
	if h.ready = h.login; shell == "" && setup == "" {
		return h, nil
	}
	ready, err := host.SetUp(ctx, h, shell, setup)
	h.ready = ready
	return h, err
}

func (h *machine) survey(ctx context.Context) error {
	var output strings.Builder
	mark := rand.Text()
	script := line("set --", mark, host.ReportSurroundings) + source("survey.sh")
	// A session of its own has the umask and locale that sshd gave it, and takes along what the profile leaves running.
	w, err := h.link.startPrivate(ctx, script+`kill -s KILL -- "-$$"`, false)
	if err != nil {
		return err
	}
	defer w.close()
	waiting, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	defer context.AfterFunc(waiting, w.close)()
	var sections []string
	for len(sections) < 4 && err == nil {
		output.Reset()
		err = copyUntil(&output, w.stdout, mark)
		sections = append(sections, output.String())
	}
	switch {
	case errors.Is(waiting.Err(), context.DeadlineExceeded):
		return fault.New(fault.Unreachable, "the login shell on %s has not got through its profile in %v; see that it waits for nothing without a terminal", h.Name(), startPatience)
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return h.link.broken("")
	}
	facts := append(strings.Split(sections[1], "\n"), "", "", "")
	h.node, h.user, h.tarOptions = facts[0], facts[1], facts[2]
	var ok bool
	if h.plain, ok = host.ReadSurroundings(sections[2]); !ok || h.plain.Env.Get("HOME") == "" {
		return fault.New(fault.Unsupported, "%s does not tell its environment: /usr/bin/env -0 must work there, and HOME be set", h.Name())
	}
	// A profile that ends the shell leaves what "ssh host command" would get.
	if h.login, ok = host.ReadSurroundings(sections[3]); !ok {
		h.login = h.plain
	}
	return nil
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
