package launch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/compiler"
	"slipway/launch/internal/instrument"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Build is what to run on the host before the job is submitted.
type Build struct {
	Command document.Lines `json:"command,omitempty" jsonschema:"Shell lines to run in cwd, after setup and modules; make by default. The first that fails ends the build."`
	Flags   Flags          `json:"flags,omitempty" jsonschema:"Compiler options, which are added to CFLAGS, CXXFLAGS, FFLAGS and FCFLAGS."`
	Only    bool           `json:"only,omitempty" jsonschema:"End with the build, and queue nothing."`
}

// Flags is compiler options, written as a list or with spaces between them.
type Flags []string

// Decode reads either form.
func (f *Flags) Decode(value any) error {
	if text, ok := value.(string); ok {
		*f = strings.Fields(text)
		return nil
	}
	if len(document.Decode(value, (*[]string)(f))) > 0 {
		return document.Mismatch("text, or a list of texts", value)
	}
	return nil
}

// Schema describes the written form.
func (*Flags) Schema() *jsonschema.Schema { return (*document.Lines)(nil).Schema() }

func (b *Build) check() (problems fault.Problems) {
	for _, flag := range b.Flags {
		// make expands these before any quotes count.
		if strings.ContainsAny(flag, "$\n\x00") {
			problems.Add("flags", "%.60q cannot be passed through make as it is; put it in command", flag)
		}
	}
	return problems
}

func (d *Description) onlyBuilds() bool { return d.Build != nil && d.Build.Only }

var flagVariables = []string{"CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS"}

// buildInputs returns what, beside the sources, decides the products of a build.
func (d *Description) buildInputs(site *resourcemgr.Site, b *Build) []string {
	inputs := slices.Concat([]string{b.command()}, b.Flags, d.setupCode(site))
	for _, name := range append(flagVariables, "LDFLAGS", "CPPFLAGS", "LDLIBS", "CC", "CXX", "FC", "F77", "F90", "MPICC", "MPICXX", "MPIFC") {
		inputs = append(inputs, d.Env[name])
	}
	return inputs
}

func buildOutput(site *resourcemgr.Site) shell.Word {
	return site.Place.Directory + shell.Word("/"+resourcemgr.BuildOutput)
}

// argv returns the command that runs the build in a shell.
func (b *Build) argv(site *resourcemgr.Site, interpreter shell.Word) []shell.Word {
	argv := []shell.Word{interpreter, "-e", "-c", shell.Word(b.command())}
	if len(b.Flags) == 0 {
		return argv
	}
	// What the variables hold is known only after setup and modules.
	code := "export"
	for _, name := range flagVariables {
		code += fmt.Sprintf(` %s="${%[1]s:+$%[1]s }$0"`, name)
	}
	return append(shell.Words(cmp.Or(site.Place.Sh, "/bin/sh"), "-c", code+`; exec "$@"`, shellescape.QuoteCommand(b.Flags)), argv...)
}

func (b *Build) command() string { return cmp.Or(strings.TrimSpace(string(b.Command)), "make") }

// building is a build as it is going to run. recipe is nil for an ordinary one.
type building struct {
	*Build
	recipe *instrument.Recipe
}

func (d *Description) buildErrand(site *resourcemgr.Site, b building) errand {
	e := d.errand(site, jobscript.BuildFolder, buildOutput(site), b.argv(site, jobscript.Shell)...)
	if b.recipe != nil {
		e.files = map[string]string{"prepare.sh": b.recipe.Script()}
		e.Before = [][]shell.Word{{"sh", e.Directory + "/prepare.sh"}}
		e.RunIn, e.Program = e.Cwd+"/"+shell.Word(b.recipe.Folder), instrument.Enter(e.Program...)
		if len(b.recipe.Before) > 0 {
			e.Before = append(append(e.Before, []shell.Word{"cd", e.RunIn}), b.recipe.Before...)
		}
	}
	return e
}

// build runs a build in cwd, and returns its exit code and the compilers' messages.
func (d *Description) build(ctx context.Context, w *resourcemgr.JobHost, cwd string, b building) (code int, messages []resourcemgr.Message, err error) {
	folder := ""
	if b.recipe != nil {
		folder = b.recipe.Folder
	}
	code, stderr, err := d.buildErrand(&w.Site, b).run(ctx, w, cwd, func(resolved string, output io.Reader) {
		paths := d.sourcePaths(&w.Site, cwd, resolved, folder)
		for _, message := range compiler.Parse(output, path.Join(cwd, folder)) {
			message.File = paths.Local(message.File)
			messages = append(messages, message)
		}
	})
	if err == nil && code != 0 && len(messages) == 0 && stderr != "" {
		messages = []resourcemgr.Message{{Severity: "error", Message: strings.TrimSpace(stderr)}}
	}
	return code, messages, err
}
