package launch

import (
	"bufio"
	"cmp"
	"context"
	_ "embed" // for the script
	"io"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/compiler"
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

// buildFolder is within the job's. The build is a job script of its own there, so
// that it gets its folder, variables, setup and modules just as the program will.
const buildFolder = "build.d"

//go:embed build.sh
var buildRunner string

func buildOutput(site *resourcemgr.Site) shell.Word {
	return site.Place.Directory + shell.Word("/"+resourcemgr.BuildOutput)
}

func (d *Description) buildScript(site *resourcemgr.Site) string {
	folder := site.Place.Directory + "/" + buildFolder
	spec := jobscript.Spec{
		Folder: site.Place.Folder + "-build", Directory: folder, Inbox: folder, NativeID: "build",
		Cwd: within(site.Home, d.Cwd), Stdout: buildOutput(site), Merge: true, Append: true, Shell: site.Config.Shell,
		// With any setup, it runs in a login shell.
		Setup:   append(d.setupCode(site), "true"),
		Program: []shell.Word{jobscript.Shell, "-e", "-c", shell.Word(cmp.Or(strings.TrimSpace(string(d.Build.Command)), "make"))},
		Env:     d.environment(),
	}
	spec.Fallbacks = fallbacks(site, spec.Cwd)
	if flags := shellescape.QuoteCommand(d.Build.Flags); flags != "" {
		for _, name := range []string{"CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS"} {
			spec.Env = append(spec.Env, definitions.Variable{Name: name, Value: shell.Word(strings.TrimSpace(d.Env[name] + " " + flags))})
		}
	}
	return spec.Render()
}

// build runs the build in cwd, and returns its exit code and the compilers' messages.
func (d *Description) build(ctx context.Context, w *resourcemgr.Workshop, cwd string) (int, []resourcemgr.Message, error) {
	if err := w.Write(ctx, buildFolder+"/"+jobscript.Name, d.buildScript(&w.Site)); err != nil {
		return 0, nil, err
	}
	arguments := []string{w.Place.Directory.Text() + "/" + buildFolder, cwd, buildOutput(&w.Site).Text(), cmp.Or(w.Place.Sh, "/bin/sh")}
	// The input stays open, and empty, for as long as the build is wanted.
	input, wanted := io.Pipe()
	defer wanted.Close()
	output, sink := io.Pipe()
	read := make(chan []resourcemgr.Message)
	go func() { read <- d.readMessages(bufio.NewReader(output), w, cwd) }()
	code, stderr, err := w.Run(ctx, "set -- "+shellescape.QuoteCommand(arguments)+"\n"+shell.WithoutComments(buildRunner), input, sink)
	_ = sink.Close()
	messages := <-read
	if err == nil && code != 0 && len(messages) == 0 && stderr != "" {
		messages = []resourcemgr.Message{{Severity: "error", Message: strings.TrimSpace(stderr)}}
	}
	return code, messages, err
}

func (d *Description) readMessages(output *bufio.Reader, w *resourcemgr.Workshop, cwd string) (messages []resourcemgr.Message) {
	// Compilers and make give folders with their symbolic links resolved.
	resolved, _ := output.ReadString(0)
	paths := compiler.PathMap{}
	if d.Sync != nil {
		from := d.Sync.source(w.Origin)
		paths[cwd], paths[cmp.Or(strings.TrimSuffix(resolved, "\n\x00"), cwd)] = from, from
	}
	for remote, local := range d.SourceMap {
		if folder, err := within(shell.Word(cwd), remote).Expand(d.getenv(&w.Site)); err == nil {
			paths[folder] = localPath(w.Origin, local)
		}
	}
	for _, message := range compiler.Parse(output, cwd) {
		message.File = paths.Local(message.File)
		messages = append(messages, resourcemgr.Message(message))
	}
	return messages
}
