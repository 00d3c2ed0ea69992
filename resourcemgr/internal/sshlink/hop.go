package sshlink

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"slipway/definitions/fault"
)

// hop is one server, with its settings.
type hop struct {
	// alias is the host as it was written.
	alias string
	// settings are as "ssh -G" prints them, by keywords in lower case.
	settings map[string][]string
}

// resolve finds the settings for the end of a route.
func resolve(ctx context.Context, configFile string, r route) (*hop, error) {
	a := r[len(r)-1]
	if _, err := exec.LookPath("ssh"); err != nil {
		return defaults(configFile, a)
	}
	configFile = expandHome(configFile)
	readable, err := withoutByteOrderMark(configFile)
	if err != nil {
		return nil, fault.New(fault.Invalid, "cannot read the SSH configuration for %s: %w; check that file", a, err)
	}
	if readable != configFile {
		defer os.Remove(readable)
	}
	args := []string{"-G", "-T"}
	// The jumps are passed because they overrule the host's own, and may be part of its ControlPath.
	options := [][]string{{"-F", readable}, {"-l", a.user}, {"-p", a.port}, {"-J", r[:len(r)-1].String()}}
	for _, option := range options {
		if option[1] != "" {
			args = append(args, option...)
		}
	}
	cmd := exec.CommandContext(ctx, "ssh", append(args, "--", a.host)...)
	// Match exec starts children, which may hang or keep the output open.
	isolate(cmd)
	cmd.Cancel = func() error { return killTree(cmd.Process) }
	cmd.WaitDelay = time.Second
	var stderr fault.Tail
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		cause := cmp.Or(strings.ReplaceAll(errorLine(&stderr), readable, configFile), err.Error())
		if strings.Contains(cause, `\357\273\277`) || strings.Contains(cause, `\377\376`) {
			cause += " (the file begins with a byte order mark: save it as UTF-8 without one)"
		}
		return nil, fault.New(fault.Invalid,
			"ssh cannot read its configuration for %s: %s; mend it so that \"ssh -G %s\" works", a, cause, a.host)
	}
	return &hop{alias: a.host, settings: parseSettings(string(output))}, nil
}

// parseSettings reads the output of "ssh -G".
func parseSettings(output string) map[string][]string {
	settings := map[string][]string{}
	for line := range strings.Lines(output) {
		keyword, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		settings[keyword] = append(settings[keyword], value)
	}
	return settings
}

// withoutByteOrderMark returns configFile, or a copy if it has a byte order mark, which ssh refuses.
func withoutByteOrderMark(configFile string) (string, error) {
	// "none" is ssh's word for no configuration.
	if configFile == "" || configFile == "none" {
		return configFile, nil
	}
	text, marked, err := readText(configFile)
	if !marked {
		return configFile, err
	}
	return writeTemporary(text)
}

// defaults stands in for an absent ssh program.
func defaults(configFile string, a address) (*hop, error) {
	config, err := readConfig(configFile)
	if err != nil {
		return nil, err
	}
	// Taken for a host's name, an alias could lead to some other machine.
	alias := config.alias(a.host)
	if alias.HostName != "" && !strings.EqualFold(alias.HostName, a.host) {
		return nil, fault.New(fault.Invalid,
			"%s is an alias, which needs the ssh program; "+
				"install OpenSSH, or write the host as user@host:port, after any jump hosts and their commas",
			a.host)
	}
	return &hop{alias: a.host, settings: map[string][]string{
		"hostname":             {strings.ToLower(a.host)},
		"port":                 {cmp.Or(a.port, "22")},
		"user":                 {cmp.Or(a.user, alias.User, localUser())},
		"identityfile":         {"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"},
		"userknownhostsfile":   {"~/.ssh/known_hosts ~/.ssh/known_hosts2"},
		"globalknownhostsfile": {filepath.Join(systemFolder(), "ssh_known_hosts")},
	}}, nil
}

// get returns a setting, or nothing if it is unset or "none".
func (h *hop) get(keyword string) string {
	if values := h.settings[keyword]; len(values) > 0 && values[0] != "none" {
		return values[0]
	}
	return ""
}

// on and off read a switch, and are both false for any other value.
// ssh prints some switches as yes and no, and others as true and false.
func (h *hop) on(keyword string) bool  { return h.get(keyword) == "yes" || h.get(keyword) == "true" }
func (h *hop) off(keyword string) bool { return h.get(keyword) == "no" || h.get(keyword) == "false" }

func (h *hop) list(keyword string) []string {
	if h.get(keyword) == "" {
		return nil
	}
	return strings.Split(h.get(keyword), ",")
}

// number takes 0 for unset, because ssh prints the two alike.
func (h *hop) number(keyword string, unset int) int {
	if n, err := strconv.Atoi(h.get(keyword)); err == nil && n > 0 {
		return n
	}
	return unset
}

func (h *hop) connectTimeout() time.Duration {
	unset := 30
	if h.get("proxycommand") != "" {
		// It may be waiting for a login in a browser.
		unset = 120
	}
	return time.Duration(h.number("connecttimeout", unset)) * time.Second
}

func (h *hop) endpoint() string { return net.JoinHostPort(h.get("hostname"), h.get("port")) }

// String names the hop in messages.
func (h *hop) String() string {
	if h.alias == h.get("hostname") {
		return h.endpoint()
	}
	return h.alias + " (" + h.endpoint() + ")"
}

// jumps returns the way to the hop, if it has one.
func (h *hop) jumps(configFile string) (route, error) {
	text := cmp.Or(h.get("proxyjump"), jumpOfProxy(h.get("proxycommand"), configFile))
	if text == "" {
		return nil, nil
	}
	r, err := parseRoute(h.expand(text))
	if err != nil {
		return nil, fmt.Errorf("the jump hosts of %s: %w", h, err)
	}
	return r, nil
}

// expand replaces the tokens of ssh_config.
func (h *hop) expand(text string) string {
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	host, port, remoteUser, jump := h.get("hostname"), h.get("port"), h.get("user"), h.get("proxyjump")
	return strings.NewReplacer(
		"%%", "%", "%h", host, "%p", port, "%r", remoteUser, "%n", h.alias, "%j", jump,
		"%k", cmp.Or(h.get("hostkeyalias"), h.alias), "%d", expandHome("~"), "%u", localUser(),
		"%i", strconv.Itoa(os.Getuid()), "%l", local, "%L", short,
		"%C", fmt.Sprintf("%x", sha1.Sum([]byte(local+host+port+remoteUser))),
	).Replace(text)
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

// path expands the name of a key or certificate, which "ssh -G" leaves as written.
func (h *hop) path(text string) string {
	return variable.ReplaceAllStringFunc(expandHome(h.expand(text)), os.ExpandEnv)
}

// files returns a list of paths. "ssh -G" drops the quotes round one that holds
// spaces, so a word that does not look like a path continues the one before it.
func (h *hop) files(keyword string) []string {
	var paths []string
	for word := range strings.FieldsSeq(h.get(keyword)) {
		// This is how OpenSSH for Windows names its system folder.
		word = expandHome(strings.Replace(word, "__PROGRAMDATA__", os.Getenv("ProgramData"), 1))
		_, err := os.Stat(word)
		if len(paths) == 0 || filepath.IsAbs(word) || err == nil {
			paths = append(paths, word)
		} else {
			paths[len(paths)-1] += " " + word
		}
	}
	return paths
}

func expandHome(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, rest, _ := strings.Cut(filepath.ToSlash(path[1:]), "/")
	home, err := os.UserHomeDir()
	if name != "" || err != nil {
		account, err := user.Lookup(cmp.Or(name, localUser()))
		if err != nil {
			return path
		}
		home = account.HomeDir
	}
	return filepath.Join(home, rest)
}

func localUser() string {
	account, err := user.Current()
	if err != nil {
		return os.Getenv("USER")
	}
	// Windows puts the domain first.
	return account.Username[strings.LastIndex(account.Username, `\`)+1:]
}
