package jobscript

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"path"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/shell"
)

// RuntimeName is the name of the one file in a runtime's folder.
const RuntimeName = "runtime.sh"

// Runtime is the shell code that runs job scripts: it claims a job, keeps its output, starts its ranks and records its
// end. Jobs share it. Its folder is named by its content, so that a queued job's runtime never changes.
type Runtime struct {
	// Folder is relative to the manager's directory.
	Folder string
	Text   string
}

// Path returns the runtime's file, relative to the manager's directory.
func (r Runtime) Path() string { return path.Join(r.Folder, RuntimeName) }

// NewRuntime returns the runtime with a launcher's own scripts, if there are any.
func NewRuntime(launcherScripts []string) Runtime {
	if len(launcherScripts) == 0 {
		return plainRuntime()
	}
	return assembleRuntime(launcherScripts)
}

var plainRuntime = sync.OnceValue(func() Runtime { return assembleRuntime(nil) })

func assembleRuntime(launcherScripts []string) Runtime {
	var text strings.Builder
	text.WriteString(commonRuntime())
	for _, script := range launcherScripts {
		text.WriteString(asPart(script))
	}
	// The settings file takes the runtime for whole once this part has been read.
	text.WriteString(asPart(runtimeCode("main.sh")))
	sum := sha256.Sum256([]byte(text.String()))
	return Runtime{Folder: fmt.Sprintf("%s/%x", Files, sum[:6]), Text: text.String()}
}

//go:embed runtime
var runtimeSources embed.FS

// commonRuntime returns the parts that come before a launcher's scripts.
var commonRuntime = sync.OnceValue(func() string {
	var text strings.Builder
	text.WriteString("#!/bin/sh\n# Slipway's runtime. Job scripts read this file, so keep it while any job is live.\n")
	for _, name := range []string{
		"steps.sh", "supervise.sh", "batch.sh", "program.sh", "login.sh", "output.sh",
		"redirect.sh", "input.sh", "label.sh", "launcher.sh", "rank.sh", "rounds.sh", "share.sh", "usage.sh",
	} {
		text.WriteString(asPart(runtimeCode(name)))
	}
	for _, name := range []string{"copier", "supervisor", "usage"} {
		text.WriteString("\nslipway_" + name + "_code=" + shellescape.Quote(runtimeCode(name+".pl")) + "\n")
	}
	text.WriteString(loginVariables())
	return text.String()
})

// runtimeCode returns a part without its comments, since every job and every rank has to read through it.
func runtimeCode(name string) string {
	source, err := runtimeSources.ReadFile("runtime/" + name)
	if err != nil {
		panic(err) // The file is part of the program.
	}
	return shell.WithoutComments(string(source))
}

// asPart sets a shell file apart from its neighbours in the runtime.
func asPart(source string) string {
	return "\n" + strings.TrimPrefix(source, "#!/bin/sh\n") + "\n"
}
