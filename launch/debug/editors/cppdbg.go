package editors

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// entries returns what the cppdbg adapter takes. It reaches a gdbserver that waits by launch, not by attach.
func (j *Job) entries() (entries []map[string]any) {
	setup := []any{map[string]any{"text": "-enable-pretty-printing", "ignoreFailures": true}}
	for _, command := range j.Setup() {
		setup = append(setup, map[string]any{"text": command})
	}
	sources := map[string]any{}
	for from, to := range j.Sources {
		if from != to {
			// Several folders can have one local name, so the way back is left to gdb.
			sources[from] = map[string]any{"editorPath": to, "useForBreakpoints": false}
		}
	}
	for _, rank := range j.Ranks {
		entry := map[string]any{
			"name":                    j.name(rank),
			"type":                    "cppdbg",
			"request":                 "launch",
			"program":                 j.Program,
			"cwd":                     j.Cwd,
			"stopAtEntry":             false,
			"MIMode":                  "gdb",
			"miDebuggerPath":          j.GDB,
			"miDebuggerServerAddress": rank.Address,
			"setupCommands":           setup,
		}
		if len(sources) > 0 {
			entry["sourceFileMap"] = sources
		}
		entries = append(entries, entry)
	}
	return entries
}

func (j *Job) cppdbg(c *Configurations) {
	var names []string
	for _, rank := range j.Ranks {
		names = append(names, j.name(rank))
	}
	c.Configurations = j.entries()
	c.Compounds = []map[string]any{{"name": j.ID + " all ranks", "configurations": names, "stopAll": true}}
	file := map[string]any{"version": "0.2.0", "configurations": c.Configurations, "compounds": c.Compounds}
	text, _ := json.MarshalIndent(file, "", "  ")
	c.Files = []File{{"launch.json", string(text) + "\n"}}
}

// nvimDAP is for the same adapter. nvim-dap has no compounds, so each rank is run by itself.
func (j *Job) nvimDAP(c *Configurations) {
	c.Configurations = j.entries()
	text := "-- :lua for _, rank in ipairs(dofile(FILE)) do require('dap').run(rank, {new = true}) end\nreturn {\n"
	for _, entry := range c.Configurations {
		text += "  " + lua(entry) + ",\n"
	}
	c.Files = []File{{j.ID + ".lua", text + "}\n"}}
}

func lua(value any) string {
	var items []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, "["+lua(key)+"] = "+lua(value[key]))
		}
	case []any:
		for _, item := range value {
			items = append(items, lua(item))
		}
	case string:
		var quoted strings.Builder
		for _, c := range []byte(value) {
			if c < ' ' || c == '"' || c == '\\' {
				fmt.Fprintf(&quoted, `\%03d`, c)
			} else {
				quoted.WriteByte(c)
			}
		}
		return `"` + quoted.String() + `"`
	default:
		return fmt.Sprint(value)
	}
	return "{" + strings.Join(items, ", ") + "}"
}
