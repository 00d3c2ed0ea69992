// Package instrument writes the shell code that builds a program for a tool, whatever its
// build system, and without touching the ordinary build.
//
// The sources are mirrored into a folder of the tool's (mirror.sh). The user's own build
// command runs there (enter.sh), with a stand-in for every compiler first in PATH
// (compiler.sh), since a Makefile's "CC = mpicc" overrules any variable. survey.sh
// tells what earlier builds have left.
package instrument

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions"
	"slipway/definitions/shell"
)

//go:embed *.sh
var sources embed.FS

func code(name string) string {
	source, _ := sources.ReadFile(name)
	return shell.WithoutComments(string(source))
}

// Files is where a tool's files are, within its folder.
const Files = ".slipway/files"

// Recipe is one build for one tool.
type Recipe struct {
	definitions.Instrumentation
	Rules *definitions.Build
	Files map[string]string
	// Inputs is whatever else changes the objects, such as flags and modules.
	Inputs []string
	// Memo is kept in the folder, and comes back from Survey.
	Memo string
}

// usesFiles reports whether the compilers are told of a file of the tool's.
func (r *Recipe) usesFiles() bool { return strings.Contains(r.compilers(), Files) }

// Signature differs between recipes whose objects may not be mixed.
func (r *Recipe) Signature() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q", r.compilers(), r.Before, r.Inputs)
	if r.usesFiles() {
		fmt.Fprintf(sum, "%q", r.Files)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// compileAndLink returns the options that follow the build's own in a command that does both.
func (r *Recipe) compileAndLink() []shell.Word {
	if slices.Equal(r.Compile, r.Link) {
		return nil
	}
	return r.Compile
}

// compilers returns the functions that compiler.sh needs.
func (r *Recipe) compilers() string {
	var out strings.Builder
	for _, language := range definitions.Languages {
		fmt.Fprintf(&out, "as_%s() { run %s \"$@\"; }\n", language, cmp.Or(shell.Line(r.Compilers[language]), `"$real"`))
	}
	for _, step := range []struct {
		name          string
		before, after []shell.Word
	}{{"compile", nil, r.Compile}, {"link", r.Link, nil}, {"both", r.Link, r.compileAndLink()}} {
		fmt.Fprintf(&out, "to_%s() { \"as_$language\" %s \"$@\" %s; }\n", step.name, shell.Line(step.before), shell.Line(step.after))
	}
	return out.String()
}

const preamble = "#!/bin/sh\n" + shell.DefineNewline + "\n"

func (r *Recipe) compilerScript() string {
	var out strings.Builder
	replaced := slices.ContainsFunc(definitions.Languages, func(language string) bool { return len(r.Compilers[language]) > 0 })
	fmt.Fprintf(&out, "%splain=%t replaced=%t\n%svet() {\n\tcase $1 in\n", preamble, r.Rules.PlainPaths, replaced, r.compilers())
	for _, conflict := range r.Conflicts {
		for _, flag := range conflict.Flags {
			fmt.Fprintf(&out, "\t%s) %s \"$1\" %s ;;\n", "''"+shellescape.Quote(flag), map[bool]string{true: "warn", false: "refuse"}[conflict.Severity == "warning"], shellescape.Quote(conflict.Message))
		}
	}
	return out.String() + "\tesac\n}\n" + code("compiler.sh")
}

// Script returns the code that makes the folder ready. It runs in the folder above.
func (r *Recipe) Script() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%sfolder=%s signature=%s plain=%t memo=%s\n", preamble, shellescape.Quote(r.Folder), r.Signature(),
		r.Rules.PlainPaths && r.usesFiles(), shellescape.Quote(r.Memo))
	out.WriteString(code("mirror.sh"))
	files := map[string]string{"compiler": r.compilerScript(), "enter": "#!/bin/sh\n" + code("enter.sh"), "memo": r.Memo}
	for name, text := range r.Files {
		files["files/"+name] = text
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&out, "put %s %s\n", shellescape.Quote(name), shellescape.Quote(files[name]))
	}
	return out.String()
}

// Enter returns a command that runs another, in the folder, as the build.
func Enter(command ...shell.Word) []shell.Word {
	return append(shell.Words("sh", ".slipway/enter"), command...)
}

// WithLibraries returns the start of a command that looks for shared libraries in these folders first.
func WithLibraries(folders []string) []shell.Word {
	return shell.Words("sh", "-c", `export LD_LIBRARY_PATH="$0${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; exec "$@"`, strings.Join(folders, ":"))
}

// MarkIfRebuilt returns a command that makes a file if a folder no longer has the digest of a survey.
func MarkIfRebuilt(folder, digest string, mark shell.Word) []shell.Word {
	return append(shell.Words("sh", "-c", `[ "$(cat "$0" 2>/dev/null)" = "$1" ] || true >"$2"`, "./"+folder+"/.slipway/built", digest), mark)
}

// Project is what a survey found in the folder with the sources.
type Project struct {
	// Resolved is its path without symbolic links, or empty if it does not exist.
	Resolved string
	// System is make, cmake or empty.
	System     string
	HasProgram bool
	Builds     []Earlier
}

// Earlier is what a tool's folder holds.
type Earlier struct {
	// Signature is empty unless its last build succeeded.
	Signature, Memo string
	// Stale is whether a source has changed since, and Compiled whether a compiler was ever met.
	HasProgram, Stale, Compiled bool
	// IsScript is whether the program is one, and Outdone whether the ordinary program is newer.
	IsScript, Outdone bool
	// Digest stands for its programs and libraries.
	Digest string
	// Libraries are its folders with shared libraries that were built, Foreign the objects and
	// libraries that were not built for the tool, and Warnings those about compiler options.
	Libraries, Foreign, Warnings []string
}

// Survey returns the code that looks for a program in cwd, and in each of the folders there.
func Survey(cwd, program string, folders []string) string {
	return shell.WithArguments(code("survey.sh"), append([]string{cwd, program}, folders...)...)
}

// ReadSurvey reads what that code printed about so many folders.
func ReadSurvey(output string, folders int) Project {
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
		project.Builds = append(project.Builds, Earlier{
			Signature: next(), Memo: next(), HasProgram: next() != "", Stale: next() != "", Compiled: next() != "",
			IsScript: next() != "", Outdone: next() != "", Digest: next(), Libraries: lines(), Foreign: lines(), Warnings: lines(),
		})
	}
	return project
}
