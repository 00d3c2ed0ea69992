package servers

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheUsersLibrariesAndThoseThatGDBNeedsAreFetched(t *testing.T) {
	const ldd = `	linux-vdso.so.1 (0x00007ffd)
	libmpi.so.40 => /usr/lib/libmpi.so.40 (0x00007f01)
	libmine.so => lib/libmine.so (0x00007f02)
	libother.so => /apple/libother.so (0x00007f03)
	libgone.so => not found
	libc.so.6 => /lib/libc.so.6 (0x00007f04)
	/lib64/ld-linux-x86-64.so.2 (0x00007f05)
`
	want := []string{"/app/lib/libmine.so", "/lib/libc.so.6", "/lib64/ld-linux-x86-64.so.2"}
	assert.Equal(t, want, wantedLibraries(ldd, "/app", []string{"/app"}))
}
