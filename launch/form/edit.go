package form

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"slipway/launch/description"
	"slipway/launch/internal/sourcemap"
	"slipway/resourcemgr"
)

// Edit is one thing that the user has done to a field.
type Edit struct {
	Key    string `json:"key"`
	Text   string `json:"text,omitempty" jsonschema:"The field's new text. Without any, the key is removed."`
	Picked string `json:"picked,omitempty" jsonschema:"Instead of text: the absolute path, or the module, that was picked with the field's button."`
	Start  string `json:"start,omitempty" jsonschema:"With picked: the path that host/files has answered for the button's start, if that exists. A file below it is then written as a relative path."`
}

func (e *editing) apply(edit Edit) {
	sections, _ := e.layOut()
	field := findField(sections, edit.Key)
	if field == nil {
		// The key is one to remove, or an earlier edit has taken its field away.
		field = &Field{Key: edit.Key}
	}
	text := edit.Text
	if edit.Picked != "" {
		text = e.textFor(field, edit)
	}
	value := field.parse(text)
	switch key := field.Key; key {
	case "manager":
		e.moveTo(value)
	case "sync":
		e.switchSync(value != nil)
	case "sync.from", "sync.exclude", "sync.isolate", "sync.overwrite":
		e.change(key, value)
		if !e.syncs() {
			e.switchSync(false)
		}
	case "profile.tool", "debug.tool":
		if value == nil {
			key = strings.TrimSuffix(key, ".tool")
		}
		e.change(key, value)
	default:
		e.Launch = e.Launch.With(key, value)
	}
}

// change sets a key on which others of its table depend.
func (e *editing) change(key string, value any) {
	if value == nil {
		e.Launch = e.Launch.With(key, nil)
		return
	}
	e.Launch = e.Launch.Changed(description.Keys{}.With(key, value))
}

// textFor returns a field's text once something has been picked for it.
func (e *editing) textFor(f *Field, edit Edit) string {
	switch {
	case f.Browse == nil:
		return edit.Picked
	case f.Browse.Kind == browseModule && slices.Contains(strings.Split(f.Text, "\n"), edit.Picked):
		return f.Text
	case f.Browse.Kind == browseModule:
		return f.Text + "\n" + edit.Picked
	}
	relative, ok := e.relativePath(f.Browse, edit)
	switch {
	case !ok:
		return edit.Picked
	case f.Key == "program":
		// A bare name would be looked for in PATH first.
		return "./" + relative
	}
	return relative
}

// relativePath returns a picked path as seen from where its key starts. Written so, it also holds in a copy of the
// project, and in a build for a tool.
func (e *editing) relativePath(browse *Browse, edit Edit) (_ string, ok bool) {
	if e.isRemote(browse.Manager) {
		if browse.Kind == browseFolder || edit.Start == "" {
			return "", false
		}
		return sourcemap.Below(edit.Picked, edit.Start)
	}
	start := cmp.Or(edit.Start, browse.Start)
	if browse.Kind == browseFolder {
		start = e.project
	}
	relative, err := filepath.Rel(start, edit.Picked)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

func (e *editing) syncs() bool {
	return e.Launch.Get("sync") != nil && e.Launch.Get("sync.copy") != false
}

// switchSync starts or stops the copying of files. isolate and overwrite stay, since they also apply to a build alone.
func (e *editing) switchSync(on bool) {
	if on {
		e.Launch = e.Launch.Changed(description.Keys{"sync": map[string]any{"copy": nil}})
		return
	}
	before := e.Launch
	e.Launch = e.Launch.With("sync", nil)
	for _, key := range []string{"sync.isolate", "sync.overwrite"} {
		if before.Get(key) == true {
			e.change(key, true)
		}
	}
}

// isRemote reports whether a manager's jobs cannot see this machine's files.
func (e *editing) isRemote(manager string) bool {
	config, _, err := e.Managers.Config(cmp.Or(manager, resourcemgr.Local))
	return err == nil && config.Host != ""
}

// moveTo gives the launch another manager. On a host behind SSH, a project is of no use until it has been copied
// there. Back on this machine, that copy would land within the project.
func (e *editing) moveTo(manager any) {
	wasRemote := e.isRemote(e.Launch.Text("manager"))
	e.Launch = e.Launch.With("manager", manager)
	isRemote := e.isRemote(e.Launch.Text("manager"))
	cwd := e.Launch.Text("cwd")
	switch {
	case e.Launch.Get("allocation") != nil || wasRemote == isRemote:
	case isRemote && cwd == "" && !description.HoldsHome(e.project):
		e.switchSync(true)
		e.Launch = e.Launch.With("cwd", filepath.Base(e.project))
	case !isRemote && e.syncs() && !filepath.IsAbs(cwd) && !strings.ContainsAny(cwd, "~$"):
		// Such a folder started at the home folder there. The launch runs among the files that it would have copied.
		e.Launch = e.Launch.With("cwd", e.Launch.Get("sync.from"))
		e.switchSync(false)
	}
}
