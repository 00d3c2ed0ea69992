package sshlink

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A route is read back as it is printed, and has no name that ssh or a shell would take for more than a name.
func FuzzRoute(f *testing.F) {
	for _, seed := range []string{"hpc", "ssh://a@lab@gate:022,login.example", "u@[fe80::1%eth0]:22", "::1", "[h]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parseRoute(text)
		if err != nil {
			return
		}
		for _, a := range r {
			require.False(t, strings.HasPrefix(a.host, "-") || strings.HasPrefix(a.user, "-"))
			require.False(t, strings.ContainsAny(a.user+a.host, " \t\r\n\x00\"'`$\\;&|<>(){}[]*?~#!,"))
		}
		again, err := parseRoute(r.String())
		require.NoError(t, err)
		require.Equal(t, r, again)
	})
}

// Each alias of a configuration is a plain name, whatever the file's line ends and byte order mark.
func FuzzAliases(f *testing.F) {
	f.Add("Host hpc \"gate\" *.lab !old # mine\n  HostName=%h.example\n\tUser 'a b'\nMatch all\nuser c\n")
	file := filepath.Join(f.TempDir(), "config")
	read := func(t *testing.T, text string) []Alias {
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		aliases, err := Aliases(file)
		require.NoError(t, err)
		return aliases
	}
	f.Fuzz(func(t *testing.T, text string) {
		// An Include would read files outside the test's folder.
		if strings.Contains(strings.ToLower(text), "include") {
			return
		}
		aliases := read(t, "\n"+text)
		for _, alias := range aliases {
			require.NoError(t, checkName("host", alias.Name))
		}
		require.Equal(t, aliases, read(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
	})
}

// The output of "ssh -G" means the same with CRLF. Its jump hosts are plain names, a ProxyCommand is taken for a jump
// only if a shell would do no more with it, and a doubled percent sign is never a token.
func FuzzSettings(f *testing.F) {
	f.Add("user ada\nhostname login.example\nport 22\nproxyjump %r@gate:2222,[::1]\nidentityfile ~/a b\nidentityfile c\n")
	f.Add("hostname h\nuser -x\nproxycommand /usr/bin/ssh -qT -W '[%h]:%p' %r@gate\n")
	f.Add("proxyjump [fe80::1%%eth0]:22\n")
	f.Add("proxyjump none\nproxycommand ssh gate nc %h %p %%h\nconnecttimeout none\n")
	f.Fuzz(func(t *testing.T, output string) {
		h := &hop{alias: "hpc", settings: parseSettings(output)}
		require.Equal(t, h.settings, parseSettings(strings.ReplaceAll(output, "\n", "\r\n")))
		command := h.get("proxycommand")
		require.Equal(t, command, h.expand(strings.ReplaceAll(command, "%", "%%")))
		if jumpOfProxy(command, "") != "" {
			arguments := strings.Join(strings.Fields(command)[1:], " ")
			require.False(t, strings.ContainsAny(arguments, "`$;&|<>()"), command)
		}
		jumps, _ := h.jumps("")
		for _, a := range jumps {
			if isIPv6(a.host) {
				// A percent sign comes before its zone.
				a.host = strings.Replace(a.host, "%", "", 1)
			}
			require.NoError(t, checkName("host", a.host))
			require.False(t, strings.HasPrefix(a.user, "-"))
		}
	})
}
