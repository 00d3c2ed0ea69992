package description

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Keys is a launch, or one of its tables, as JSON has it. Unlike a Description, it can hold mistakes and nulls.
// Its methods return a changed copy.
type Keys map[string]any

// Keys returns the keys that the launch has set.
func (d *Description) Keys() Keys {
	// A description holds only what JSON can.
	encoded, _ := json.Marshal(d)
	keys := Keys{}
	document.DecodeJSON(encoded, &keys)
	return keys
}

// Description reads the keys as far as it can, and says what is wrong with the rest.
func (k Keys) Description() (d Description, problems fault.Problems) {
	problems = document.Decode(map[string]any(k), &d)
	return d, problems
}

// Equal reports whether two launches have the same keys and values.
func (k Keys) Equal(other Keys) bool { return len(k)+len(other) == 0 || reflect.DeepEqual(k, other) }

// Table returns the table under a key, or nil.
func (k Keys) Table(key string) Keys {
	table, _ := k[k.spelling(key)].(map[string]any)
	return table
}

// Get returns the value of a key such as cwd or resources.ranks, or nil.
func (k Keys) Get(key string) any {
	if table, name, isDotted := strings.Cut(key, "."); isDotted {
		k, key = k.Table(table), name
	}
	return k[k.spelling(key)]
}

// Text is Get for a key whose value is text.
func (k Keys) Text(key string) string {
	text, _ := k.Get(key).(string)
	return text
}

// spelling returns a key in the letter case that the table has it in.
func (k Keys) spelling(key string) string {
	if spelled, err := document.Choose(key, slices.Sorted(maps.Keys(k))); err == nil {
		return spelled
	}
	return key
}

// with sets one key as it is spelled, or with nil removes it.
func (k Keys) with(key string, value any) Keys {
	changed := Keys{}
	maps.Copy(changed, k)
	if table, isTable := value.(Keys); isTable {
		value = map[string]any(table)
	}
	changed[key] = value
	if value == nil {
		delete(changed, key)
	}
	return changed
}

// switches are the tables that mean something even when they are empty.
var switches = []string{"sync", "profile", "debug", "allocation"}

// With replaces the value of a key such as cwd or resources.ranks, or with nil removes it.
func (k Keys) With(key string, value any) Keys {
	name, inner, isDotted := strings.Cut(key, ".")
	name = k.spelling(name)
	if !isDotted {
		return k.with(name, value)
	}
	if value == nil && k.Get(key) == nil {
		return k
	}
	table := k.Table(name)
	table = table.with(table.spelling(inner), value)
	if len(table) == 0 && !slices.Contains(switches, name) {
		return k.with(name, nil)
	}
	return k.with(name, table)
}

// Changed lays changes over a launch. A table changes key by key, any other value is replaced, and nil removes a key.
func (k Keys) Changed(changes Keys) Keys {
	changed := k.withoutSuperseded(changes)
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		entries, isTable := changes[key].(map[string]any)
		if !isTable {
			changed = changed.With(key, changes[key])
			continue
		}
		table := changed.Table(key)
		if table == nil {
			table = Keys{}
		}
		// The names of variables and of folders differ by their letter case.
		keepsCase := strings.EqualFold(key, "env") || strings.EqualFold(key, "sourceMap")
		for name, value := range entries {
			if !keepsCase {
				name = table.spelling(name)
			}
			table = table.with(name, value)
		}
		changed = changed.With(key, table)
	}
	return changed
}

// withoutSuperseded prepares a launch for changes that would be at odds with some of its keys.
func (k Keys) withoutSuperseded(changes Keys) Keys {
	if changes.Text("within") != "" {
		// The allocation decides the manager.
		k = k.With("manager", nil)
	}
	isAnother := func(key, own string) bool {
		return changes.Text(key) != "" && !strings.EqualFold(changes.Text(key), own)
	}
	// Another tool's settings would mean nothing.
	if isAnother("profile.tool", k.Text("profile.tool")) {
		k = k.With("profile", nil)
	}
	if isAnother("debug.tool", cmp.Or(k.Text("debug.tool"), "gdb")) {
		k = k.With("debug", Keys{}.With("mode", k.Get("debug.mode")).With("ranks", k.Get("debug.ranks")))
	}
	switch {
	case changes.Get("sync.from") != nil || changes.Get("sync.exclude") != nil:
		k = k.With("sync.copy", nil)
	case k.Get("sync") == nil && (changes.Get("sync.isolate") != nil || changes.Get("sync.overwrite") != nil):
		// These two also apply to a build alone, and must not start to copy files.
		k = k.With("sync.copy", false)
	}
	return k
}

// merge brings together what two editors have made of one launch. Where both have changed a key, ours stays, and the
// key is among the conflicts.
func merge(base, ours, theirs Keys) (merged Keys, conflicts []string) {
	merged = Keys{}
	all := Keys{}
	maps.Copy(all, ours)
	maps.Copy(all, theirs)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		value := ours[key]
		ourTable, weHaveTable := value.(map[string]any)
		theirTable, theyHaveTable := theirs[key].(map[string]any)
		switch {
		case reflect.DeepEqual(theirs[key], base[key]), reflect.DeepEqual(theirs[key], value):
		case reflect.DeepEqual(value, base[key]):
			value = theirs[key]
		case weHaveTable && theyHaveTable:
			table, inner := merge(base.Table(key), ourTable, theirTable)
			value = table
			for _, name := range inner {
				conflicts = append(conflicts, key+"."+name)
			}
		default:
			conflicts = append(conflicts, key)
		}
		merged = merged.with(key, value)
	}
	return merged, conflicts
}
