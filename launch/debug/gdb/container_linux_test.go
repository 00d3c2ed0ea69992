package gdb

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSysrootHasTheContainersOwnProgramAndLinker(t *testing.T) {
	root := t.TempDir()
	write := func(name string, data []byte) {
		require.NoError(t, os.MkdirAll(filepath.Dir(root+name), 0o700))
		require.NoError(t, os.WriteFile(root+name, data, 0o600))
	}
	program, err := os.ReadFile("/bin/sh")
	require.NoError(t, err)
	linker := dynamicLinker("/bin/sh")
	write("/usr/bin/env", program)
	write("/usr/bin/beside", []byte("beside"))
	write("/real/ld.so", []byte("linker"))
	require.NoError(t, os.Symlink("usr/bin", root+"/bin"))
	require.NoError(t, os.MkdirAll(filepath.Dir(root+linker), 0o700))
	require.NoError(t, os.Symlink("/real/../real/ld.so", root+linker))

	c := &container{root: root, sysroot: root}
	name, err := c.offer("/bin/env")
	require.NoError(t, err)
	assert.Equal(t, "/usr/bin/env", c.inside(name))
	for file, want := range map[string][]byte{
		name:                          program,
		c.sysroot + linker:            []byte("linker"),
		c.sysroot + "/usr/bin/beside": []byte("beside"),
	} {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, want, data, file)
	}

	c.close()
	assert.NoDirExists(t, c.sysroot)
	assert.FileExists(t, root+"/usr/bin/beside")
}
