package resolve

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/resourcemgr"
)

func TestSSHGetsAPortOnlyInAURL(t *testing.T) {
	for host, want := range map[string]string{
		"":                       "",
		"forge":                  "ssh -T forge",
		"gw1,gw2,ada@forge:2222": "ssh -T -J gw1,gw2 ssh://ada@forge:2222",
		"ada@2001:db8::1":        "ssh -T ada@2001:db8::1",
	} {
		command := sshCommand(&resourcemgr.Site{Config: resourcemgr.Config{Host: host}})
		assert.Equal(t, want, strings.Join(command, " "))
	}
}
