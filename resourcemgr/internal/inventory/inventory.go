// Package inventory lists what a manager's directory holds, and tells by their names
// which things Slipway has made. It changes nothing.
package inventory

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

//go:embed inventory.sh
var script string

//go:embed folder.sh
var folderScript string

// Item is something directly within one of the directory's folders.
type Item struct {
	Name string
	// Folder is false for a symbolic link to one.
	Folder bool
	// Recent is whether it, or something directly in it, has been used lately.
	Recent bool
	// Unread is whether a note of this job's waits in some inbox.
	Unread bool
	Holds  []string
}

// Inventory holds the items by folder and name.
type Inventory map[string]map[string]*Item

// Take lists a directory, which may be absent. What was used within the time recent,
// by the host's clock, is Recent.
func Take(ctx context.Context, machine host.Host, directory string, recent time.Duration) (Inventory, error) {
	output, err := list(ctx, machine, script, directory, fmt.Sprint(int64(recent.Minutes())))
	if err != nil {
		return nil, err
	}
	return parse(output), nil
}

// Look lists one job's folder, and leaves Recent and Unread unset. It returns nil if the folder is absent.
func Look(ctx context.Context, machine host.Host, folder string) (*Item, error) {
	output, err := list(ctx, machine, folderScript, folder)
	if err != nil || output == "" {
		return nil, err
	}
	words := strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
	return &Item{Name: path.Base(folder), Folder: words[0] == "folder", Holds: words[1:]}, nil
}

// list runs a script whose first argument is the folder that it lists.
func list(ctx context.Context, machine host.Host, script string, args ...string) (string, error) {
	var output strings.Builder
	result, err := machine.Stream(ctx, shell.WithArguments(script, args...), host.NoAgent, nil, &output)
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 || result.Killed {
		return "", fault.New(fault.Conflict, "cannot list %s on %s: %s",
			args[0], machine.Name(), strings.TrimSpace(result.Stderr))
	}
	return output.String(), nil
}

// parse reads the three parts that inventory.sh prints.
func parse(output string) Inventory {
	const all, folders, recent = 0, 1, 2
	found := Inventory{jobscript.Jobs: {}, jobscript.Files: {}, jobscript.Relays: {}, jobscript.Inbox: {}}
	part := all
	for entry := range strings.SplitSeq(output, "\x00") {
		folder, rest, _ := strings.Cut(entry, "/")
		name, within, _ := strings.Cut(rest, "/")
		if entry == "/" {
			part++
		}
		if found[folder] == nil {
			continue
		}
		item := found[folder][name]
		if item == nil {
			// What the first part lacks is brand new.
			item = &Item{Name: name, Recent: part != all}
			found[folder][name] = item
		}
		switch {
		case part == folders:
			item.Folder = true
		case part == recent:
			item.Recent = true
		case within != "":
			item.Holds = append(item.Holds, within)
		}
	}
	for _, box := range found[jobscript.Inbox] {
		for _, note := range box.Holds {
			folder, _ := jobscript.ReadNote(note)
			if job := found[jobscript.Jobs][folder]; job != nil {
				job.Unread = true
			}
		}
	}
	return found
}

// In returns the items of a folder, by name.
func (i Inventory) In(folder string) []*Item {
	return slices.SortedFunc(maps.Values(i[folder]), func(a, b *Item) int { return strings.Compare(a.Name, b.Name) })
}
