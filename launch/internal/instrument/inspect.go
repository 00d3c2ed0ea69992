package instrument

import (
	"strings"

	"slipway/definitions/shell"
)

// Project describes the folder with the sources.
type Project struct {
	// Resolved is its path without symbolic links, or empty if it does not exist.
	Resolved string
	// System is make, cmake or empty.
	System     string
	HasProgram bool
	// Builds has an entry for each of the tools' folders that were asked about.
	Builds []ToolBuild
}

// ToolBuild describes the build in a tool's folder.
type ToolBuild struct {
	// Signature is that of the recipe. It is empty unless the last build succeeded.
	Signature  string
	Memo       string
	HasProgram bool
	// Stale is set if a source has changed since the build.
	Stale bool
	// Compiled is set if the build has ever called a compiler's wrapper.
	Compiled bool
	// IsScript is set if the program is a script.
	IsScript bool
	// OrdinaryIsNewer is set if the program of the ordinary build is newer than this one.
	OrdinaryIsNewer bool
	// Digest changes with the build's programs and libraries.
	Digest string
	// Libraries holds the folders in which shared libraries were built.
	Libraries []string
	// Foreign holds the objects and libraries that were not built for the tool.
	Foreign []string
	// Warnings are about compiler options.
	Warnings []string
}

// InspectScript returns the code that looks for a program in cwd, and in each of the folders there.
func InspectScript(cwd, program string, folders []string) string {
	return shell.WithArguments(code("inspect.sh"), append([]string{cwd, program}, folders...)...)
}

// ParseInspection reads the output of the code from InspectScript. folders is the number of folders that it was given.
func ParseInspection(output string, folders int) Project {
	fields := strings.Split(output, "\x00")
	next := func() (field string) {
		if len(fields) > 0 {
			field, fields = fields[0], fields[1:]
		}
		return field
	}
	lines := func() []string { return strings.FieldsFunc(next(), func(c rune) bool { return c == '\n' }) }
	project := Project{Resolved: next(), System: next(), HasProgram: next() != ""}
	for range folders {
		project.Builds = append(project.Builds, ToolBuild{
			Signature:       next(),
			Memo:            next(),
			HasProgram:      next() != "",
			Stale:           next() != "",
			Compiled:        next() != "",
			IsScript:        next() != "",
			OrdinaryIsNewer: next() != "",
			Digest:          next(),
			Libraries:       lines(),
			Foreign:         lines(),
			Warnings:        lines(),
		})
	}
	return project
}
