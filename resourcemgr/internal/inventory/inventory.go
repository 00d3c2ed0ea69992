// Package inventory lists what a manager's directory holds, and tells by their names
// which things Slipway has made. It changes nothing.
package inventory

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"regexp"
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
	result, err := machine.Stream(ctx, shell.WithArguments(script, args...), nil, &output)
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

var (
	jobName   = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]*)\.[a-z2-7]{10}$`)
	visitName = regexp.MustCompile(`^\.visit\.[a-z2-7]{10}$`)
	filesName = regexp.MustCompile(`^[0-9a-f]{12}$`)
	// A copy that was cut short has a dot before its name, and a pid after it.
	relayName = regexp.MustCompile(`^\.?slipway-(linux-\w+)-[0-9a-f]{12}(?:\.\d+)?$`)
	// ownName is for what is in a job's folder. The last kind is a command that ran for the job on the login node.
	ownName = regexp.MustCompile(`^(?:` +
		anyOf(jobscript.Name, jobscript.SettingsName, "script", "build", jobscript.BuildFolder, jobscript.ToolFolder, jobscript.DebugFolder, jobscript.RoundFile, jobscript.Cancelled) + `|` +
		anyOf(append(
			jobscript.JournalFiles[:], "stdout", "stderr", "stdout.pipe", "stderr.pipe", "end.pipe", "earlier",
			"scheduler", "ranks", "hosts",
			jobscript.ProfileFolder, jobscript.StacksFolder,
		)...) +
		`(?:[.-]\d+)?|[a-z]+\.[A-Z2-7]{8})$`)
)

func anyOf(names ...string) string {
	return `(?:` + strings.ReplaceAll(strings.Join(names, "|"), ".", `\.`) + `)`
}

// JobID returns the id of the job whose folder this is, or "".
func (i *Item) JobID() string {
	parts := jobName.FindStringSubmatch(i.Name)
	hasJobFile := i.Has(jobscript.Name) || i.Has(jobscript.BuildFolder) || i.Has(jobscript.Cancelled)
	if parts != nil && hasJobFile {
		return parts[1]
	}
	return ""
}

// IsVisit reports whether it is the folder of work that belongs to no job.
func (i *Item) IsVisit() bool { return i.Folder && visitName.MatchString(i.Name) }

// IsFiles reports whether it is a version of a definition's files, given the names that those have.
func (i *Item) IsFiles(names map[string]bool) bool {
	holdsOthers := slices.ContainsFunc(i.Holds, func(name string) bool { return !names[name] })
	return i.Folder && filesName.MatchString(i.Name) && !holdsOthers
}

// Platform returns the platform that a debug relay is built for, or "" for anything else.
func (i *Item) Platform() string {
	if parts := relayName.FindStringSubmatch(i.Name); parts != nil && !i.Folder {
		return parts[1]
	}
	return ""
}

// Has reports whether a name is directly within it.
func (i *Item) Has(name string) bool { return slices.Contains(i.Holds, name) }

// Foreign returns a name in a job's folder that is not one of Slipway's, or "".
// A definition's own files there start with its name and a dot.
func (i *Item) Foreign(definitions map[string]bool) string {
	for _, name := range i.Holds {
		stem, _, dotted := strings.Cut(name, ".")
		ofDefinition := dotted && definitions[stem]
		if !ofDefinition && !ownName.MatchString(name) {
			return name
		}
	}
	return ""
}
