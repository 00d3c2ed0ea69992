package sshlink

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"slipway/definitions/fault"
)

// address is a hop as the user wrote it. Only the host is required.
type address struct{ user, host, port string }

// route is a host after its jump hosts.
type route []address

// CheckHost checks the syntax of a Dialer's Host. It runs and contacts nothing.
func CheckHost(host string) error {
	_, err := parseRoute(host)
	return err
}

func parseRoute(text string) (route, error) {
	var r route
	for part := range strings.SplitSeq(text, ",") {
		a, err := parseAddress(part)
		if err != nil {
			return nil, fault.New(fault.Invalid,
				"%q is not an SSH host: %w; write an alias or [user@]host[:port], with commas after any jump hosts",
				withoutPassword(text), err)
		}
		r = append(r, a)
	}
	return r, nil
}

// withoutPassword hides what may be the password of a user:password@host.
func withoutPassword(text string) string {
	if at := strings.LastIndex(text, "@"); at >= 0 && strings.Contains(strings.TrimPrefix(text[:at], "ssh://"), ":") {
		return "..." + text[at:]
	}
	return text
}

func parseAddress(text string) (a address, err error) {
	text = strings.TrimPrefix(text, "ssh://")
	// User names may hold an @ themselves.
	if at := strings.LastIndex(text, "@"); at >= 0 {
		a.user, text = text[:at], text[at+1:]
		if strings.Contains(a.user, ":") {
			return a, errors.New("a user name cannot hold ':'")
		}
		if err := checkName("user", a.user); err != nil {
			return a, err
		}
	}
	a.host = text
	if colon := strings.LastIndex(text, ":"); colon > strings.LastIndex(text, "]") && !isIPv6(text) {
		port, err := strconv.ParseUint(text[colon+1:], 10, 16)
		if err != nil || port == 0 {
			return a, errors.New("the port must be a number from 1 to 65535")
		}
		a.host, a.port = text[:colon], strconv.FormatUint(port, 10)
	}
	if bare := strings.Trim(a.host, "[]"); a.host == "["+bare+"]" {
		a.host = bare
	}
	if isIPv6(a.host) {
		return a, checkName("host", strings.Replace(a.host, "%", "", 1))
	}
	if strings.Contains(a.host, ":") {
		return a, errors.New("a host name cannot hold ':'")
	}
	return a, checkName("host", a.host)
}

func isIPv6(text string) bool {
	ip, err := netip.ParseAddr(text)
	return err == nil && ip.Is6()
}

// checkName is strict because names reach a shell, through the tokens of
// ProxyCommand and Match exec.
func checkName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("the %s name is missing", what)
	case name[0] == '-':
		return fmt.Errorf("a %s name cannot begin with '-'", what)
	}
	for _, r := range name {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("._-+@:/", r) {
			return fmt.Errorf("a %s name cannot hold %q", what, r)
		}
	}
	return nil
}

func (a address) String() string {
	text := a.host
	if isIPv6(text) {
		text = "[" + text + "]"
	}
	if a.user != "" {
		text = a.user + "@" + text
	}
	if a.port != "" {
		text += ":" + a.port
	}
	return text
}

func (r route) String() string {
	parts := make([]string, len(r))
	for i, a := range r {
		parts[i] = a.String()
	}
	return strings.Join(parts, ",")
}
