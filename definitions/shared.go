package definitions

import (
	"slices"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
)

// Shared holds keys that several commands have in common. They count as written in each of those commands, unless
// the same file gives the command its own.
type Shared struct {
	Commands []string                          `json:"commands,omitempty" jsonschema:"The commands that get these keys."`
	Env      document.Table[template.Template] `json:"env,omitzero"`
	Unset    []string                          `json:"unset,omitempty"`
	Timeout  document.Duration                 `json:"timeout,omitempty"`
}

// sharingCommands returns the commands that each entry of shared names so far.
func (d *Definition) sharingCommands() map[string][]string {
	commands := map[string][]string{}
	for name, shared := range d.Shared.All() {
		commands[name] = shared.Commands
	}
	return commands
}

// share writes one file's shared keys into the commands, once that file has been laid over its parents. A command that
// was not in the entry's list before gets the inherited keys too.
func (d *Definition) share(own *Definition, sharedBefore map[string][]string) (problems fault.Problems) {
	for name, ownKeys := range own.Shared.All() {
		allKeys := d.Shared.Get(name)
		if len(allKeys.Commands) == 0 {
			problems.Add("shared."+name+".commands", "is required")
		}
		for _, commandName := range allKeys.Commands {
			command := d.Commands.Get(commandName)
			switch {
			case command == nil && ownKeys.Commands != nil:
				problems.Add("shared."+name+".commands", "there is no command %q%s",
					commandName, fault.Suggest(commandName, d.Commands.Keys()))
			case command == nil:
				// The list is inherited, and the command has been removed.
			case slices.Contains(sharedBefore[name], commandName):
				ownKeys.writeInto(command, own.Commands.Get(commandName))
			default:
				allKeys.writeInto(command, own.Commands.Get(commandName))
			}
		}
	}
	return problems
}

// writeInto sets the keys in command, apart from those in except, which may be nil.
func (s *Shared) writeInto(command, except *Command) {
	if except == nil {
		except = &Command{}
	}
	if s.Timeout != 0 && except.Timeout == 0 {
		command.Timeout = s.Timeout
	}
	if s.Unset != nil && except.Unset == nil {
		command.Unset = s.Unset
	}
	for name, value := range s.Env.All() {
		if !except.Env.Has(name) {
			command.Env.Put(name, new(*value))
		}
	}
}
