// Package instrument writes the shell code that builds a program for a tool, whatever its
// build system, and without touching the ordinary build.
//
// The sources are mirrored into a folder of the tool's (mirror.sh). The user's own build
// command runs there (enter.sh), with a wrapper for every compiler first in PATH
// (compiler.sh), since a Makefile's "CC = mpicc" overrules any variable. inspect.sh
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
	// Memo is kept in the folder, and comes back from InspectScript.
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

// compilers returns the functions with which compiler.sh calls the compilers. Their text is part of
// the signature, so a change to it makes every tool's folder build anew.
func (r *Recipe) compilers() string {
	var out strings.Builder
	for _, language := range definitions.Languages {
		compiler := cmp.Or(shell.Line(r.Compilers[language]), `"$real"`)
		fmt.Fprintf(&out, "as_%s() { run %s \"$@\"; }\n", language, compiler)
	}
	defineStep := func(name string, before, after []shell.Word) {
		fmt.Fprintf(&out, "to_%s() { \"as_$language\" %s \"$@\" %s; }\n", name, shell.Line(before), shell.Line(after))
	}
	defineStep("compile", nil, r.Compile)
	defineStep("link", r.Link, nil)
	defineStep("both", r.Link, r.compileAndLink())
	return out.String()
}

const preamble = "#!/bin/sh\n" + shell.DefineNewline + "\n"

// compilerScript returns compiler.sh, after the variables and functions that it needs.
func (r *Recipe) compilerScript() string {
	replaced := slices.ContainsFunc(definitions.Languages, func(language string) bool {
		return len(r.Compilers[language]) > 0
	})
	variables := fmt.Sprintf("plain=%t replaced=%t\n", r.Rules.PlainPaths, replaced)
	return preamble + variables + r.compilers() + r.flagCheck() + code("compiler.sh")
}

// flagCheck returns the function check_flag, which refuses or warns of a flag that conflicts with the tool.
func (r *Recipe) flagCheck() string {
	var out strings.Builder
	out.WriteString("check_flag() {\n\tcase $1 in\n")
	for _, conflict := range r.Conflicts {
		action := "refuse"
		if conflict.Severity == "warning" {
			action = "warn"
		}
		message := shellescape.Quote(conflict.Message)
		for _, flag := range conflict.Flags {
			// The empty quotes keep a flag such as "esac" from being a keyword.
			fmt.Fprintf(&out, "\t''%s) %s \"$1\" %s ;;\n", shellescape.Quote(flag), action, message)
		}
	}
	out.WriteString("\tesac\n}\n")
	return out.String()
}

// Script returns the code that makes the folder ready. It runs in the folder above.
func (r *Recipe) Script() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%sfolder=%s signature=%s plain=%t memo=%s\n",
		preamble, shellescape.Quote(r.Folder), r.Signature(), r.Rules.PlainPaths && r.usesFiles(), shellescape.Quote(r.Memo))
	out.WriteString(code("mirror.sh"))
	files := map[string]string{
		"compiler": r.compilerScript(),
		"enter":    "#!/bin/sh\n" + code("enter.sh"),
		"memo":     r.Memo,
	}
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
	const script = `export LD_LIBRARY_PATH="$0${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; exec "$@"`
	return shell.Words("sh", "-c", script, strings.Join(folders, ":"))
}

// MarkIfRebuilt returns a command that makes the file mark if a tool's folder no longer has this digest.
func MarkIfRebuilt(folder, digest string, mark shell.Word) []shell.Word {
	const script = `[ "$(cat "$0" 2>/dev/null)" = "$1" ] || true >"$2"`
	return append(shell.Words("sh", "-c", script, "./"+folder+"/.slipway/built", digest), mark)
}
