package reports

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"slipway/launch/internal/sourcemap"
)

// maxSearched is how many local files are looked at for a source whose folder is not known.
const maxSearched = 100_000

// Sources leads from the files that a report names to the user's own.
type Sources struct {
	// Cwd is the folder on the host that the job ran in.
	Cwd   string
	Paths sourcemap.Map

	located map[[2]string]location
	// files has the paths of the local project's files by their last element.
	files map[string][]string
}

type location struct {
	file  string
	isOwn bool
}

// locate returns the local name of a call's file, and whether that is one of the project's.
func (s *Sources) locate(call frame, program string) (file string, isOwn bool) {
	if call.file == "" || len(call.file) > 4096 {
		return "", false
	}
	key := [2]string{call.object, call.file}
	known, isKnown := s.located[key]
	if isKnown {
		return known.file, known.isOwn
	}
	switch isProgram := call.object == program || call.object == ""; {
	case path.IsAbs(call.file):
		known = location{s.Paths.Local(call.file), s.contains(call.file)}
	case isProgram || s.contains(call.object):
		known = s.locateRelative(call, isProgram)
	default:
		known.file = call.file
	}
	if s.located == nil {
		s.located = map[[2]string]location{}
	}
	s.located[key] = known
	return known.file, known.isOwn
}

func (s *Sources) contains(onHost string) bool {
	for folder := range s.Paths {
		if _, isBelow := sourcemap.Below(path.Clean(onHost), folder); isBelow {
			return true
		}
	}
	return false
}

// locateRelative finds a file that gcc's sanitizers name as the compiler was given it, without the compiler's folder.
func (s *Sources) locateRelative(call frame, isProgram bool) location {
	fromCwd := s.Paths.Local(path.Join(s.Cwd, call.file))
	for folder := path.Dir(call.object); s.contains(folder) && folder != "/"; folder = path.Dir(folder) {
		if local := s.Paths.Local(path.Join(folder, call.file)); isFile(local) {
			return location{local, true}
		}
	}
	if isFile(fromCwd) {
		return location{fromCwd, true}
	}
	if local := s.search(call.file); local != "" {
		return location{local, true}
	}
	// The sources may be on the host alone.
	if isProgram && filepath.IsLocal(call.file) {
		return location{fromCwd, true}
	}
	return location{file: call.file}
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// search returns the one local file whose path ends in name, or "".
func (s *Sources) search(name string) (found string) {
	if s.files == nil {
		s.listFiles()
	}
	end := filepath.FromSlash(path.Clean("/" + name))
	for _, file := range s.files[path.Base(name)] {
		if !strings.HasSuffix(file, end) {
			continue
		}
		if found != "" {
			return ""
		}
		found = file
	}
	return found
}

func (s *Sources) listFiles() {
	s.files = map[string][]string{}
	top, seen := s.Paths.Local(s.Cwd), 0
	// What cannot be read is passed over. Each tool's copy of the sources has a name such as Debug__asan.
	_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, _ error) error {
		seen++
		switch {
		case entry == nil:
		case seen > maxSearched:
			return filepath.SkipAll
		case !entry.IsDir():
			s.files[entry.Name()] = append(s.files[entry.Name()], file)
		case file != top && (strings.HasPrefix(entry.Name(), ".") || strings.Contains(entry.Name(), "__")):
			return filepath.SkipDir
		}
		return nil
	})
}
