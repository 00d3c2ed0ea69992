package hosttest

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
)

var fileChecks = []check{
	{"any bytes come back under any name", checkRoundTrip},
	{"each write mode does its own thing", checkWriteModes},
	{"a kept file can be removed or changed", checkKeptFiles},
	{"a file and a folder cannot share a name", checkClashes},
	{"what is absent is empty", checkAbsent},
	{"Read gives all of a long journal", checkLargeRead},
	{"ReadAt gives any part of a file", checkReadAt},
	{"List and Remove cover hidden names", checkListAndRemove},
	{"Watch takes each file once", checkWatch},
	{"files are private", checkPrivacy},
	{"links are followed, listed and removed as links", checkLinks},
	{"a path may lead up from a folder or a link", checkPathsThatGoUp},
	{"a named pipe holds nothing up", checkNamedPipe},
	{"a folder that is closed is not taken for empty", checkClosedFolder},
}

func everyByte() string {
	data := []byte("-n %s")
	for b := range 256 {
		data = append(data, byte(b))
	}
	return string(data) + "\n\n"
}

func checkRoundTrip(s subject) {
	names := []string{"plain", "deep/er/file", "-rf", `a "b" \n 'c' *`, "two\nlines", "$(false)`false`"}
	var files []host.File
	var paths []string
	for _, name := range names {
		files = append(files, s.file(name, name+everyByte(), host.Replace))
		paths = append(paths, s.path(name))
	}
	s.write(files...)

	got, err := s.Read(s.ctx, append(paths, paths[0])...)
	require.NoError(s.t, err)
	require.Len(s.t, got, len(names)+1)
	for i, name := range append(names, names[0]) {
		assert.Equal(s.t, name+everyByte(), string(got[i].Data))
		assert.WithinDuration(s.t, time.Now(), got[i].Modified, time.Hour)
	}
}

func checkWriteModes(s subject) {
	for mode, want := range map[host.WriteMode]string{host.Replace: "2", host.Keep: "first", host.Append: "first2"} {
		name := fmt.Sprint("mode", mode)
		s.write(s.file(name, "first", mode))
		s.write(s.file(name, "2", mode))
		assert.Equal(s.t, want, s.text(name))
	}
	assert.Len(s.t, s.list(""), 3, "no temporary file is left")
}

func checkKeptFiles(s subject) {
	s.write(s.file("files/kept", "first", host.Keep))
	s.write(s.file("files/kept", ", more", host.Append))
	assert.Equal(s.t, "first, more", s.text("files/kept"))

	require.NoError(s.t, s.Remove(s.ctx, s.path("files")))
	s.write(s.file("files/kept", "again", host.Keep))
	assert.Equal(s.t, "again", s.text("files/kept"))
}

func checkClashes(s subject) {
	s.write(s.file("file", "text", host.Replace), s.file("folder/", "", host.Replace))
	for _, name := range []string{"file/below", "file/", "folder"} {
		s.refused(s.Write(s.ctx, s.file(name, "", host.Replace), s.file("later", "", host.Replace)), fault.Conflict)
	}
	assert.ElementsMatch(s.t, []string{"file", "folder"}, s.list(""), "a write stops at its first failure")

	_, err := s.Read(s.ctx, s.path("file"), s.path("folder"))
	s.refused(err, fault.Unsupported)
	_, _, err = s.ReadAt(s.ctx, s.path("folder"), 0, 10)
	s.refused(err, fault.Unsupported)
}

func checkAbsent(s subject) {
	s.put("empty", "")
	for _, name := range []string{"absent", "absent/below", "empty/below"} {
		files, err := s.Read(s.ctx, s.path(name), s.path("empty"))
		require.NoError(s.t, err)
		assert.Zero(s.t, files[0], name)
		assert.False(s.t, files[1].Modified.IsZero(), "an empty file is not absent")

		data, size, err := s.ReadAt(s.ctx, s.path(name), 0, 10)
		require.NoError(s.t, err)
		assert.Empty(s.t, data)
		assert.Zero(s.t, size)

		assert.Empty(s.t, s.list(name))
		assert.NoError(s.t, s.Remove(s.ctx, s.path(name)))
	}
	assert.Empty(s.t, s.list("empty"), "a file has no names in it")
	_, size, err := s.ReadAt(s.ctx, "/dev/null", 0, 10)
	require.NoError(s.t, err)
	assert.Zero(s.t, size)
}

func checkLargeRead(s subject) {
	if fake, isFake := s.Host.(*Fake); isFake {
		fake.Disk.Put(s.path("large"), strings.Repeat("\x00", 2<<20))
	} else {
		s.shell("dd if=/dev/zero of=large bs=1024 count=2048")
	}
	assert.Equal(s.t, 2<<20, len(s.text("large")))
}

func checkReadAt(s subject) {
	text := strings.Repeat("0123456\n", 1024)
	s.put("log", text)
	for _, part := range []struct {
		offset int64
		limit  int
		want   string
	}{
		{0, 5, "01234"},
		{0, 0, ""},
		{0, 1 << 20, text},
		{4093, 6, "56\n012"},
		{8190, 100, "6\n"},
		{8192, 100, ""},
		{20000, 100, ""},
		{1 << 60, 100, ""},
		{-3, 2, "56"},
		{-20000, 3, "012"},
	} {
		data, size, err := s.ReadAt(s.ctx, s.path("log"), part.offset, part.limit)
		require.NoError(s.t, err)
		assert.Equal(s.t, part.want, string(data), "%d bytes at %d", part.limit, part.offset)
		assert.EqualValues(s.t, len(text), size, "%d bytes at %d", part.limit, part.offset)
	}
}

func checkListAndRemove(s subject) {
	for _, name := range []string{"job/a b", "job/.hidden", "job/..more", "job/*", "job/sub/file", "job2/file"} {
		s.put(name, "")
	}
	assert.ElementsMatch(s.t, []string{"a b", ".hidden", "..more", "*", "sub"}, s.list("job"))
	require.NoError(s.t, s.Remove(s.ctx, s.path("job/*")))
	assert.ElementsMatch(s.t, []string{"a b", ".hidden", "..more", "sub"}, s.list("job"))
	require.NoError(s.t, s.Remove(s.ctx, s.path("job")))
	assert.Equal(s.t, []string{"job2"}, s.list(""))
}

func checkWatch(s subject) {
	// NFS leaves hidden files behind, which are no notes.
	s.write(s.file("inbox/.nfs01", "", host.Replace), s.file("inbox/a folder/", "", host.Replace))
	s.put("inbox/early", "")
	names := s.watch("inbox")
	assert.Equal(s.t, "early", <-names)
	s.put("inbox/it's late", "")
	assert.Equal(s.t, "it's late", <-names)
	assert.ElementsMatch(s.t, []string{".nfs01", "a folder"}, s.list("inbox"))
}

func checkPrivacy(s subject) {
	s.write(s.file("new/a", "", host.Replace), s.file("new/b", "", host.Keep), s.file("new/c", "", host.Append))
	modes := strings.Fields(s.shell("ls -ld new new/a new/b new/c | cut -c 1-10"))
	assert.Equal(s.t, []string{"drwx------", "-rw-------", "-rw-------", "-rw-------"}, modes)
}

func checkLinks(s subject) {
	s.put("data/file", "text")
	s.shell("ln data/file hard && ln -s data/file soft && ln -s data folder && ln -s nowhere broken")
	files, err := s.Read(s.ctx, s.path("data/file"), s.path("hard"), s.path("soft"))
	require.NoError(s.t, err)
	for _, file := range files {
		assert.Equal(s.t, "text", string(file.Data))
	}
	assert.ElementsMatch(s.t, []string{"data", "hard", "soft", "folder", "broken"}, s.list(""))
	require.NoError(s.t, s.Remove(s.ctx, s.path("folder")))
	assert.Equal(s.t, "text", s.text("data/file"))
}

func checkPathsThatGoUp(s subject) {
	s.put("file", "outer")
	s.put("data/file", "inner")
	s.shell("mkdir data/deep && ln -s data/deep link")
	var paths []string
	for _, name := range []string{"data/../file", "link/../file", "file", "data/deep/../../file", "absent/../file"} {
		paths = append(paths, s.path(name))
	}
	files, err := s.Read(s.ctx, paths...)
	require.NoError(s.t, err)
	for i, want := range []string{"outer", "inner", "outer", "outer", ""} {
		assert.Equal(s.t, want, string(files[i].Data), paths[i])
	}
}

func checkNamedPipe(s subject) {
	s.shell("mkfifo pipe")
	_, err := s.Read(s.ctx, s.path("pipe"))
	s.refused(err, fault.Unsupported)
	_, _, err = s.ReadAt(s.ctx, s.path("pipe"), 0, 10)
	s.refused(err, fault.Unsupported)
	assert.Empty(s.t, s.list("pipe"))
}

func checkClosedFolder(s subject) {
	if s.shell("id -u") == "0\n" {
		s.t.Skip("no folder is closed to root")
	}
	s.put("closed/file", "")
	defer s.shell("chmod 700 closed")
	for _, mode := range []string{"000", "100"} {
		s.shell("chmod " + mode + " closed")
		_, err := s.List(s.ctx, s.path("closed"))
		s.refused(err, fault.Conflict)
		s.refused(s.Write(s.ctx, s.file("closed/new", "", host.Replace)), fault.Conflict)
	}
}
