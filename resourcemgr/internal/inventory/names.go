package inventory

import (
	"regexp"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/resourcemgr/jobscript"
)

var (
	jobName   = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]*)\.[a-z2-7]{10}$`)
	visitName = regexp.MustCompile(`^\.visit\.[a-z2-7]{10}$`)
	filesName = regexp.MustCompile(`^[0-9a-f]{12}$`)
	// A copy that was cut short has a dot before its name, and a pid after it.
	relayName = regexp.MustCompile(`^\.?slipway-(linux-\w+)-[0-9a-f]{12}(?:\.\d+)?$`)
)

// The names that Slipway gives to what is in a job's folder.
var (
	namesForTheJob = []string{
		jobscript.Name, jobscript.SettingsName, jobscript.UserScriptName, jobscript.BatchName,
		"build", jobscript.BuildFolder,
		jobscript.ToolFolder, jobscript.DebugFolder, jobscript.RoundFile, jobscript.Cancelled,
		// These and "succeeded" stand in for dependencies, where a scheduler cannot wait for a job's success.
		"cleared", "declined",
	}
	// In an array, these end in the task's number.
	namesForATask = slices.Concat(jobscript.JournalFiles[:], []string{
		"stdout", "stderr", "stdout.pipe", "stderr.pipe", "end.pipe", "earlier",
		"scheduler", "succeeded", "ranks", "hosts", jobscript.ProfileFolder, jobscript.StacksFolder,
	})
	// ownName also matches the script of a command that ran for the job on the login node.
	ownName = regexp.MustCompile(
		`^(?:` + anyOf(namesForTheJob...) + `|` + anyOf(namesForATask...) + `(?:[.-]\d+)?|[a-z]+\.[A-Z2-7]{8})$`)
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
func (i *Item) Foreign(schedulers map[string]bool) string {
	for _, name := range i.Holds {
		stem, _, dotted := strings.Cut(name, ".")
		ofDefinition := (dotted && schedulers[stem]) || definitions.IsKeepersFile(name)
		if !ofDefinition && !ownName.MatchString(name) {
			return name
		}
	}
	return ""
}
