package definitions

import (
	"cmp"
	"strconv"
	"time"

	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Relay says how Slipway itself drives a debugger, beside each rank.
type Relay struct {
	GDB       template.Argv     `json:"gdb,omitempty" jsonschema:"A gdb. Without it the debugger has no modes session and unattended, and cannot attach."`
	Server    template.Argv     `json:"server,omitempty" jsonschema:"A gdbserver, for the mode server."`
	Commands  template.Argv     `json:"commands,omitempty" jsonschema:"gdb commands to run before the program is loaded."`
	Libraries template.Argv     `json:"libraries,omitempty" jsonschema:"Folders of libraries whose symbols are loaded at once, as those in cwd are."`
	Aborts    []string          `json:"aborts,omitempty" jsonschema:"Functions whose call counts as a crash."`
	Grace     template.Template `json:"grace,omitzero" jsonschema:"The seconds for which ranks wait for a session that is missing, before they end the job."`
	Lead      template.Template `json:"lead,omitzero" jsonschema:"The seconds before walltime at which the mode unattended records stacks."`
	Platform  template.Template `json:"platform,omitzero" jsonschema:"The compute nodes' processor as uname -m names it, if it is not the login node's."`
	Address   template.Template `json:"address,omitzero" jsonschema:"The login node's name or address for compute nodes. By default all of its addresses are tried."`
	Ports     template.Template `json:"ports,omitzero" jsonschema:"The ports, as FIRST-LAST, on which the login node may listen. By default any."`
}

// RelayParts is a rendered Relay.
type RelayParts struct {
	GDB, Server, Commands, Libraries []shell.Word
	Aborts                           []string
	Grace, Lead                      time.Duration
	Platform, Address, Ports         string
}

// Relay renders the relay section.
func (s *Scope) Relay() (parts RelayParts, err error) {
	relay := &s.definition.Relay
	words := func(argv template.Argv) []shell.Word {
		rendered, failure := argv.Render(s.data)
		err = cmp.Or(err, failure)
		return rendered
	}
	text := func(source *template.Template) string {
		word, failure := source.Word(s.data)
		err = cmp.Or(err, failure)
		return word.Text()
	}
	seconds := func(source *template.Template) time.Duration {
		count, failure := strconv.Atoi(cmp.Or(text(source), "0"))
		err = cmp.Or(err, failure)
		return time.Duration(count) * time.Second
	}
	parts = RelayParts{
		GDB: words(relay.GDB), Server: words(relay.Server), Commands: words(relay.Commands), Libraries: words(relay.Libraries), Aborts: relay.Aborts,
		Grace: cmp.Or(seconds(&relay.Grace), 5*time.Minute), Lead: seconds(&relay.Lead),
		Platform: text(&relay.Platform), Address: text(&relay.Address), Ports: text(&relay.Ports),
	}
	return parts, s.blame("relay", err)
}
