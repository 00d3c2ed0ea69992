//go:build unix

package transfer

import (
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func git(t *testing.T, folder string, args ...string) string {
	options := []string{"-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.org"}
	output, err := exec.Command(need(t, "git"), append(options, args...)...).Output()
	require.NoError(t, err)
	return string(output)
}

func chosen(t *testing.T, root string) (names []string) {
	source := &tree{root: root, omitted: map[string]bool{}, rules: map[string]rules{}}
	require.NoError(t, source.walk(t.Context(), "", newRules(root, nil), &strings.Builder{}))
	for _, e := range source.entries {
		if e.kind != kindFolder {
			names = append(names, e.name)
		}
	}
	return names
}

func TestIgnoringAgreesWithGit(t *testing.T) {
	root := t.TempDir()
	git(t, root, "init")
	for _, folder := range []string{"", "build/", "src/", "src/build/", "src/deep/build/", "doc/"} {
		for _, name := range []string{"a.c", "a.o", "keep.o", "#x", "!y", "s p ", "é", "[z]"} {
			files{folder + name: ""}.write(t, root)
		}
	}
	files{"doc/build": "-> ../build"}.write(t, root)
	pool := []string{
		"*.o", "keep.o", "build", "build/", "/build", "build/*", "build/**", "**/build", "deep/**/a.c", "**/deep/*",
		"/*.c", "*", "*/", "a.[co]", "a.[!c]", "[[:alpha:]].?", `\#x`, "#x", `\!y`, `s p\ `, "a.c  ", "?", "??",
		`\[z]`, "[z", "doc/*.c", "a**", "",
	}
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	rounds := 150
	if testing.Short() {
		rounds = 5
	}
	for range rounds {
		ignores := files{}
		for _, name := range []string{".git/info/exclude", ".gitignore", "src/.gitignore", "src/deep/.gitignore"} {
			ignores[name] = oneOf("", "\ufeff")
			for range random.IntN(5) {
				ignores[name] += oneOf("", "", "!") + oneOf(pool...) + oneOf("\n", "\r\n")
			}
		}
		ignores.write(t, root)
		for _, folder := range []string{root, root + "/src"} {
			if listed := git(t, folder, "ls-files", "-z", "--others", "--exclude-standard"); listed != "" {
				want := strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")
				require.ElementsMatch(t, want, chosen(t, folder), "%q", ignores)
			}
		}
	}
}

func TestExcludeOverrulesGit(t *testing.T) {
	s := newFixture(t)
	files{
		".git/config": "", "sub/.gitignore": "*.dat\n!a.log",
		"sub/a.log": "", "sub/in.dat": "", "sub/out.dat": "", "x/y": "", "sub/x": "",
	}.write(t, s.here)
	s.exclude = []string{"*.log", "!in.dat", "/x", "!.git"}
	s.sync()
	assert.ElementsMatch(t, []string{"sub/.gitignore", "sub/in.dat", "sub/x"}, slices.Collect(maps.Keys(read(t, s.there))))
}

func TestNestedRepositories(t *testing.T) {
	root, linked := t.TempDir(), t.TempDir()
	git(t, root, "init")
	git(t, root, "commit", "--allow-empty", "-m", "first")
	git(t, root, "worktree", "add", linked)
	files{
		".git/info/exclude": "*.o\nignored", "a.o": "", "ignored/a.o": "",
		"module/.git": "gitdir: elsewhere", "module/a.o": "",
	}.write(t, root)
	files{"a.o": "", "a.c": ""}.write(t, linked)
	assert.Equal(t, []string{"module/a.o"}, chosen(t, root))
	assert.Equal(t, []string{"a.c"}, chosen(t, linked))
	assert.Equal(t, []string{"a.o"}, chosen(t, root+"/ignored"))
}

func TestModesForASourceWithoutThem(t *testing.T) {
	assert.EqualValues(t, 0o755, guessMode(strings.NewReader("#!/bin/sh"), status{}))
	assert.EqualValues(t, 0o644, guessMode(strings.NewReader(""), status{}))
	assert.EqualValues(t, 0o750, guessMode(strings.NewReader("text"), status{stamp: stamp{kind: kindFile}, mode: 0o750}))
}
