package description

import (
	"strings"

	"slipway/launch/debug/relay"
)

// Mode is how an editor starts a launch: its Run, Debug or Profile button.
type Mode string

// The modes.
const (
	Run     Mode = "run"
	Debug   Mode = "debug"
	Profile Mode = "profile"
)

// Choices lists the modes.
func (Mode) Choices() []string { return []string{string(Run), string(Debug), string(Profile)} }

// In returns the launch as a mode starts it. Without a mode, it stays as it is.
func (k Keys) In(mode Mode) Keys {
	switch mode {
	case Run:
		// In any other mode, the job would wait for a debugger that never comes.
		if !strings.EqualFold(k.Text("debug.mode"), string(relay.Unattended)) {
			k = k.With("debug", nil)
		}
		return k.With("profile", nil)
	case Debug:
		return k.With("profile", nil).Changed(Keys{"debug": map[string]any{}})
	case Profile:
		return k.With("debug", nil).Changed(Keys{"profile": map[string]any{}})
	}
	return k
}

// AsSaved is In for a saved launch, which may have the settings of a profiler and of a debugger side by side.
// Without a mode it then uses neither.
func (k Keys) AsSaved(mode Mode) Keys {
	if mode == "" && k.Get("profile") != nil && k.Get("debug") != nil {
		mode = Run
	}
	return k.In(mode)
}

// Named gives a launch's job a name, unless it has one. A batch script names its job itself.
func (k Keys) Named(name string) Keys {
	if k.Text("name") != "" || k.Text("script") != "" || k.Text("scriptText") != "" {
		return k
	}
	return k.With("name", name)
}

// Selection is the keys with which a request starts from a saved launch, and says how to start it.
type Selection struct {
	Saved string `json:"saved,omitempty" jsonschema:"A launch of directory's slipway.toml, which names the job. launch is then changes to it: a table changes key by key, and null removes a key."`
	Mode  Mode   `json:"mode,omitempty" jsonschema:"As an editor's button starts it: profile and debug add that key and drop the other, and run drops both, unless debug is unattended. A saved launch that has both runs so by default."`
}

// Select returns the launch that a request stands for. written is the request's launch, with its nulls.
func (s Selection) Select(directory string, written Keys) (Description, error) {
	keys := written
	if s.Saved != "" {
		saved, err := SavedLaunch(directory, s.Saved)
		if err != nil {
			return Description{}, err
		}
		keys = saved.Keys().AsSaved(s.Mode).Changed(written).Named(s.Saved)
	}
	d, problems := keys.In(s.Mode).Description()
	return d, problems.Under("launch").Err()
}
