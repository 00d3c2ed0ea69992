package dap

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/description"
)

type launchArguments struct {
	description.Description
	sessionArguments
}

// sessionArguments are those that are no keys of a launch.
type sessionArguments struct {
	ID          string `json:"id,omitempty"`
	Launch      string `json:"launch,omitempty"`
	Directory   string `json:"directory,omitempty"`
	StopOnEntry bool   `json:"stopOnEntry,omitempty"`
	NoDebug     bool   `json:"noDebug,omitempty"`

	UseAllocation bool `json:"useAllocation,omitempty"`
}

type attachArguments struct {
	debug.Attachment
	Set         map[string]any `json:"set,omitempty"`
	SetAll      bool           `json:"setAll,omitempty"`
	StopOnEntry *bool          `json:"stopOnEntry,omitempty"`
}

// editorKeys are known to mean nothing here, as are those that start with __.
var editorKeys = []string{
	"type", "request", "name", "label", "adapter", "presentation", "noDebug",
	"preLaunchTask", "postDebugTask", "preRestartTask", "postRestartTask",
	"internalConsoleOptions", "console", "debugServer", "serverReadyAction", "suppressMultipleSessionWarning",
	"linux", "osx", "windows",
}

func keysOf[T any]() []string {
	schema, err := document.Schema(reflect.TypeFor[T]())
	if err != nil {
		return nil
	}
	return slices.Collect(maps.Keys(schema.Properties))
}

// withoutEditorKeys returns the arguments without the keys that an editor has added. A key that looks like a typing
// mistake stays, to be reported. Any other unknown key is named in ignored.
func withoutEditorKeys[T any](text json.RawMessage) (kept map[string]any, ignored []string, err error) {
	reader := json.NewDecoder(bytes.NewReader(text))
	reader.UseNumber()
	if err := reader.Decode(&kept); err != nil || kept == nil {
		return nil, nil, fault.New(fault.Invalid, "the arguments must be an object")
	}
	known := keysOf[T]()
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		resembles := func(other string) bool {
			distance := levenshtein.ComputeDistance(strings.ToLower(key[:min(len(key), 64)]), strings.ToLower(other))
			return distance <= 1+len(other)/7
		}
		switch _, unknown := document.Choose(key, known); {
		case unknown == nil:
		case strings.HasPrefix(key, "__") || slices.Contains(editorKeys, key):
			delete(kept, key)
		case slices.Contains(keysOf[definitions.Resources](), key) && slices.Contains(known, "resources"):
			return nil, nil, fault.At(key, "belongs within resources")
		case !slices.ContainsFunc(known, resembles):
			delete(kept, key)
			ignored = append(ignored, key)
		}
	}
	return kept, ignored, nil
}

func (s *server) noteIgnored(keys []string) {
	if len(keys) > 0 {
		s.Note("ignored, since Slipway has no such keys: " + strings.Join(keys, ", "))
	}
}

// readLaunch lays the arguments over the saved launch that they name, if any.
func (s *server) readLaunch(text json.RawMessage) (a launchArguments, err error) {
	kept, ignored, err := withoutEditorKeys[launchArguments](text)
	if err != nil {
		return a, err
	}
	s.noteIgnored(ignored)
	if err := document.Decode(kept, &a).Err(); err != nil {
		return a, err
	}
	changes := description.Keys(kept)
	for _, key := range keysOf[sessionArguments]() {
		changes = changes.With(key, nil)
	}
	profile := a.Profile
	a.Description, err = description.Selection{Saved: a.Launch, Mode: description.Debug}.Select(a.Directory, changes)
	// The mode drops a saved profile. The configuration's own is used with noDebug, and is a mistake without.
	a.Profile = profile
	if a.NoDebug {
		a.Debug = nil
	}
	return a, err
}

func (s *server) readAttach(text json.RawMessage) (a attachArguments, set map[string]string, err error) {
	kept, ignored, err := withoutEditorKeys[attachArguments](text)
	if err != nil {
		return a, nil, err
	}
	// Editors' process pickers give text.
	if digits, isText := kept["pid"].(string); isText {
		if pid, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 32); err == nil {
			kept["pid"] = pid
		}
	}
	s.noteIgnored(ignored)
	problems := document.Decode(kept, &a)
	set = map[string]string{}
	for name, value := range a.Set {
		switch value.(type) {
		case map[string]any, []any:
			problems.Add("set."+name, "must be a number, or an expression in quotes")
		}
		set[name] = fmt.Sprint(value)
	}
	if len(set) > 0 && a.Core != "" {
		problems.Add("set", "cannot change a core file")
	}
	return a, set, problems.Err()
}
