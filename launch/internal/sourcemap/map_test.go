package sourcemap

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLongestFolderWins(t *testing.T) {
	paths := Map{"/home/ada/app": "/me/app", "/home/ada/app/lib/": "/me/lib"}
	for host, local := range map[string]string{
		"/home/ada/app":           filepath.FromSlash("/me/app"),
		"/home/ada/app/lib/a.c":   filepath.FromSlash("/me/lib/a.c"),
		"/home/ada/app/library.c": filepath.FromSlash("/me/app/library.c"),
		"/home/ada/apple/a.c":     "/home/ada/apple/a.c",
		"/home/ada/app/../a.c":    "/home/ada/app/../a.c",
		"":                        "",
	} {
		assert.Equal(t, local, paths.Local(host))
	}
	assert.Equal(t, filepath.FromSlash("/mnt/usr/a.h"), Map{"/": "/mnt"}.Local("/usr/a.h"))
}
