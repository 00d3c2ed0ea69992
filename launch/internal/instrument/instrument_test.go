//go:build unix

package instrument

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
)

// fakeCompiler writes its arguments into the file that follows -o.
const fakeCompiler = `#!/bin/sh
for word; do [ "$last" != -o ] || output=$word; last=$word; done
echo "$@" >"$output"
`

// project is a folder with one source, on a host whose cc is fakeCompiler.
type project struct {
	t        *testing.T
	cwd, bin string
}

func newProject(t *testing.T) project {
	p := project{t: t, cwd: t.TempDir(), bin: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(p.bin, "cc"), []byte(fakeCompiler), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(p.cwd, "main.c"), []byte("int main;\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(p.cwd, "Makefile"), nil, 0o600))
	return p
}

func (p project) run(folder, code string) (string, error) {
	cmd := exec.CommandContext(p.t.Context(), "sh", "-c", code)
	cmd.Dir = filepath.Join(p.cwd, folder)
	cmd.Env = []string{"PATH=" + p.bin + ":" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// build makes the recipe's folder ready, and runs a command there as the build.
func (p project) build(r *Recipe, command string) (string, error) {
	output, err := p.run("", r.Script())
	require.NoError(p.t, err, output)
	return p.run(r.Folder, shell.Line(Enter(shell.Words(strings.Fields(command)...)...)))
}

func (p project) inspect(r *Recipe) Project {
	output, err := p.run("", InspectScript(p.cwd, "app", []string{r.Folder}))
	require.NoError(p.t, err, output)
	return ParseInspection(output, 1)
}

func newRecipe() *Recipe {
	r := &Recipe{Rules: &definitions.Build{}, Memo: "a memo"}
	r.Folder = "Debug__tool"
	r.Compile, r.Link = shell.Words("-pg"), shell.Words("-pg")
	r.Conflicts = []definitions.Conflict{
		{Flags: []string{"-s"}, Message: "removes the names"},
		{Flags: []string{"-O3"}, Severity: "warning", Message: "hides functions"},
	}
	return r
}

func TestABuildGetsTheToolsFlagsInAFolderOfItsOwn(t *testing.T) {
	p, r := newProject(t), newRecipe()
	output, err := p.build(r, "cc -O3 -o app main.c")
	require.NoError(t, err, output)
	arguments, err := os.ReadFile(filepath.Join(p.cwd, r.Folder, "app"))
	require.NoError(t, err)
	assert.Equal(t, "-pg -O3 -o app main.c\n", string(arguments))

	found := p.inspect(r)
	assert.Equal(t, "make", found.System)
	assert.False(t, found.HasProgram, "the ordinary build is untouched")
	built := found.Builds[0]
	assert.Equal(t, r.Signature(), built.Signature)
	assert.Equal(t, "a memo", built.Memo)
	assert.True(t, built.HasProgram)
	assert.True(t, built.Compiled)
	assert.Equal(t, []string{"-O3 hides functions"}, built.Warnings)

	mark := filepath.Join(t.TempDir(), "mark")
	_, err = p.run("", shell.Line(MarkIfRebuilt(r.Folder, built.Digest, shell.Words(mark)[0])))
	require.NoError(t, err)
	assert.NoFileExists(t, mark)
	_, err = p.run("", shell.Line(MarkIfRebuilt(r.Folder, "another digest", shell.Words(mark)[0])))
	require.NoError(t, err)
	assert.FileExists(t, mark)
}

func TestAConflictingFlagFailsTheBuild(t *testing.T) {
	p, r := newProject(t), newRecipe()
	output, err := p.build(r, "cc -s -o app main.c")
	require.Error(t, err)
	assert.Contains(t, output, "slipway: error: -s removes the names")
	assert.Empty(t, p.inspect(r).Builds[0].Signature)
}

func TestAnEditedMakefileCleansTheToolsFolder(t *testing.T) {
	p, r := newProject(t), newRecipe()
	output, err := p.build(r, "cc -c -o main.o main.c")
	require.NoError(t, err, output)
	object := filepath.Join(p.cwd, r.Folder, "main.o")
	output, err = p.run("", r.Script())
	require.NoError(t, err, output)
	assert.FileExists(t, object)

	// The edit must be later than the last copy, however coarse the file system's clock is.
	output, err = p.run("", `until [ -n "$(find Makefile -newer Debug__tool/.slipway/scanned)" ]; do
		echo all: >Makefile
	done`+"\n"+r.Script())
	require.NoError(t, err, output)
	assert.NoFileExists(t, object)
}
