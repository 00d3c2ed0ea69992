package transfer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// A manifest names nothing outside its folder, and is the same once it has been written anew.
func FuzzManifest(f *testing.F) {
	f.Add("r1/put/f/0/0/v1/c3Vt/src/a b.c//\n" +
		"81a4/12/2049/77/1700000000.2023-11-14 22:13:20.123456789 +0000/./src/a b.c//\n")
	f.Add("r1/found/d/0/0/755//src//\nr1/leaving/l/3/9/v/s/new\nline//\nr1/put/f/1/1/v/s/../up//\nr2/later//\nr1/put/f")
	f.Fuzz(func(t *testing.T, text string) {
		read := parseManifest(text)
		var anew strings.Builder
		for name, records := range read.records {
			require.True(t, strings.HasPrefix(filepath.ToSlash(filepath.Join("top", name)), "top/"), name)
			for _, r := range records {
				if r.kind >= utf8.RuneSelf {
					t.Skip("no file has such a kind, so the record matches none")
				}
				anew.WriteString(r.line(name))
			}
		}
		require.Equal(t, read, parseManifest(anew.String()))
	})
}

// What is left out does not depend on the line ends or the byte order mark of a .gitignore.
func FuzzIgnore(f *testing.F) {
	f.Add("*.o\n!keep.o\n", "src/a.o", false)
	f.Add("build/\n# comment\n\n/out\\ \n", "build", true)
	f.Add("**/run[0-9]/**\n[[:upper:]]?\n", "a/run1/b", false)
	folder := f.TempDir()
	ignores := func(t *testing.T, text, name string, isFolder bool) bool {
		require.NoError(t, os.WriteFile(filepath.Join(folder, ".gitignore"), []byte(text), 0o600))
		return rules{files: []patterns{{text: readPatterns(folder)}}}.compile().ignores(name, isFolder)
	}
	f.Fuzz(func(t *testing.T, text, name string, isFolder bool) {
		if !isInside(name) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		saved := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		require.Equal(t, ignores(t, text, name, isFolder), ignores(t, saved, name, isFolder))
	})
}
