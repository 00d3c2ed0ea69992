package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
)

// sections runs a script that reads a profile, and returns what it prints before each of
// the first count lines that are its $1. What a profile leaves running holds the output
// open, so the script has a session of its own, and takes all of that along when it ends.
func (h *machine) sections(ctx context.Context, script string, count int, timeout time.Duration) (sections []string, err error) {
	mark := rand.Text()
	c, err := h.link.startPrivate(ctx, line("set --", mark, host.ReportSurroundings)+script+`kill -s KILL -- "-$$"`, false)
	if err != nil {
		return nil, err
	}
	defer c.close()
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(waiting, c.close)()
	for len(sections) < count && err == nil {
		var output strings.Builder
		err = copyUntil(&output, c.stdout, mark)
		sections = append(sections, output.String())
	}
	switch {
	case err == nil:
		return sections, nil
	case errors.Is(waiting.Err(), context.DeadlineExceeded):
		return nil, fault.New(fault.Unreachable, "the login shell on %s has not got through its profile and the manager's setup in %v; see that they wait for nothing without a terminal", h.Name(), timeout)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, h.link.broken("")
}

func (h *machine) survey(ctx context.Context) error {
	sections, err := h.sections(ctx, source("survey.sh"), 4, startPatience)
	if err != nil {
		return err
	}
	facts := append(strings.Split(sections[1], "\n"), "", "", "")
	h.node, h.user, h.tarOptions = facts[0], facts[1], facts[2]
	var ok bool
	if h.plain, ok = host.ReadSurroundings(sections[2]); !ok || h.plain.Env.Get("HOME") == "" {
		return fault.New(fault.Unsupported, "%s does not tell its environment: /usr/bin/env -0 must work there, and HOME be set", h.Name())
	}
	if h.login, ok = host.ReadSurroundings(sections[3]); ok {
		return nil
	}
	// The profile may have read the command, as one does that asks a question or runs ssh.
	if sections, err = h.sections(ctx, `"${SHELL:-/bin/sh}" -l -c "$2" </dev/null 2>/dev/null; printf '\n%s\n' "$1"`+"\n", 1, startPatience); err != nil {
		return err
	}
	// A profile that ends the shell leaves what "ssh host command" would get.
	if h.login, ok = host.ReadSurroundings(sections[0]); !ok {
		h.login = h.plain
	}
	return nil
}

// profiled is the host, for commands that read a profile.
type profiled struct{ *machine }

// Run gives both outputs as one. It is the errors too if the command fails.
func (h profiled) Run(ctx context.Context, command host.Command, stdout io.Writer) (host.Result, error) {
	_, definition := h.define(command)
	script := source("command.sh") + definition + "(\n" + h.invoke("exec", command) + "\n) </dev/null 2>&1\n" + `printf '\n%s\n' "$1" "$?" "$1"` + "\n"
	sections, err := h.sections(ctx, script, 2, command.Timeout)
	if err != nil {
		return host.Result{}, err
	}
	code, err := strconv.Atoi(strings.TrimSpace(sections[1]))
	switch {
	case err != nil:
		return host.Result{}, h.failure(command, reply{stderr: sections[1]})
	case sections[0] == notInstalled:
		return host.Result{}, &host.NotInstalled{Program: command.Argv[0], Host: h.Name()}
	case code == 0:
		_, err = io.WriteString(stdout, sections[0])
		return host.Result{}, err
	}
	var words fault.Tail
	_, _ = io.WriteString(&words, sections[0])
	return host.Result{ExitCode: code, Stderr: words.String()}, nil
}
