package sourcemap

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPathOnTheHostStartsAtItsFolder(t *testing.T) {
	for written, want := range map[string]string{
		"":             "/work/",
		".":            "/work/",
		"a b":          "/work/a b",
		"/etc":         "/etc",
		"~/x":          "/home/ada/x",
		"${SCRATCH}/x": "${SCRATCH}/x",
	} {
		getenv := func(name string) string { return map[string]string{"HOME": "/home/ada"}[name] }
		assert.Equal(t, want, Expand(Within("/work/", written), getenv), written)
	}
}

func TestBelowGoesByWholeNames(t *testing.T) {
	rest, ok := Below("/real/app/src/a.c", "/link/app", "/real/app/")
	assert.True(t, ok)
	assert.Equal(t, "src/a.c", rest)
	rest, _ = Below("/real/app", "/real/app")
	assert.Equal(t, ".", rest)
	_, ok = Below("/real/apple", "/real/app")
	assert.False(t, ok)
}

func TestAToolsCopyOfASourceLeadsToTheUsersOwn(t *testing.T) {
	folders := Folders{Cwd: "/link/app", Resolved: "/real/app", ToolBuild: "Debug__gdb"}
	paths := folders.Map("/me/app", Map{"/link/app/lib": "/me/lib"})
	for host, local := range map[string]string{
		"/link/app/a.c":                "/me/app/a.c",
		"/real/app/lib/b.c":            "/me/lib/b.c",
		"/real/app/Debug__gdb/a.c":     "/me/app/a.c",
		"/real/app/Debug__gdb/lib/b.c": "/me/lib/b.c",
	} {
		assert.Equal(t, filepath.FromSlash(local), paths.Local(host))
	}
}

func TestANewMapLeadsOnFromAnEarlierOne(t *testing.T) {
	paths := Map{"/app": "/me/app"}.Over(Map{"/app": "/app", "/app.copy": "/app", "/lib": "/old/lib"})
	assert.Equal(t, Map{"/app": "/me/app", "/app.copy": filepath.FromSlash("/me/app"), "/lib": "/old/lib"}, paths)
}
