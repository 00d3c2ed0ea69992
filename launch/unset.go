package launch

import (
	"cmp"
	_ "embed"
	"strings"

	"slipway/definitions"
	"slipway/definitions/shell"
)

//go:embed unset.sh
var unsetScript string

// unsetWrapper returns what goes before a tool's command to hide the variables in its unset. They are known only
// on the host, once setup has run. The command keeps those of its own env. sh may be empty.
func unsetWrapper(command definitions.Invocation, sh string) []shell.Word {
	if len(command.Unset) == 0 {
		return nil
	}
	var own []string
	for _, variable := range command.Env {
		own = append(own, variable.Name)
	}
	return shell.Words(
		cmp.Or(sh, "/bin/sh"), "-c", shell.WithoutComments(unsetScript), "sh",
		strings.Join(command.Unset, " "), strings.Join(own, " "),
	)
}
