package export

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/profile"
)

func TestEditorLinks(t *testing.T) {
	for file, link := range map[string]string{
		"/src/pi.c":           "zed://file/src/pi.c",
		`/a b/#1?"x"/größe.c`: "zed://file/a%20b/%231%3F%22x%22/gr%C3%B6%C3%9Fe.c",
		"../sysdeps/read.c":   "",
		"javascript:alert(1)": "",
		"//server/share/a.c":  "",
		"":                    "",
	} {
		require.Equal(t, link, editorLink("zed", file))
	}
	require.True(t, isEditorScheme("vscode-insiders"))
	refused := []string{"javascript", "DATA", "https", " javascript", "java\nscript", "javascript:x//", "vscode://", "1x"}
	for _, scheme := range refused {
		require.False(t, isEditorScheme(scheme), scheme)
	}
}

func TestOnlySourceFilesAreQuoted(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"a.F90": "one\r\ntwo\r\n" + strings.Repeat("é", 500) + "\r\n", "private": "key\nkey\n", "binary.c": "\x00\n\n",
		"huge.c": strings.Repeat("\n", 2<<20),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	require.NoError(t, os.Symlink("private", folder+"/link.c"))
	require.NoError(t, os.Mkdir(folder+"/folder.c", 0o700))
	t.Chdir(folder)

	files := newSourceFiles(&profile.Run{}, false)
	want := &excerpt{First: 1, Lines: []string{"one", "two", strings.Repeat("é", 100) + "…"}}
	require.Equal(t, want, files.excerpt(folder+"/a.F90", 2))
	require.Nil(t, files.excerpt(folder+"/a.F90", 4))
	require.Nil(t, files.excerpt("a.F90", 1))
	for _, name := range []string{"private", "binary.c", "huge.c", "link.c", "folder.c", "absent.c"} {
		require.Nil(t, files.excerpt(filepath.Join(folder, name), 1), name)
	}
}
