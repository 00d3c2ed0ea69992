package sshlink

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// Destination returns a word that two dialers have in common if one's login can stand for the other's: both lead to
// the same account by the same way, whatever they call it.
func (d *Dialer) Destination(ctx context.Context) (string, error) {
	route, err := parseRoute(d.Host)
	if err != nil {
		return "", err
	}
	h, err := resolve(ctx, d.ConfigFile, route)
	if err != nil {
		return "", err
	}
	// The names of jump hosts mean something only within their file.
	parts := []string{expandHome(d.ConfigFile), route[:len(route)-1].String()}
	for _, keyword := range []string{"user", "hostname", "port", "proxyjump", "proxycommand", "forwardagent"} {
		parts = append(parts, h.expand(h.get(keyword)))
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts))), nil
}
