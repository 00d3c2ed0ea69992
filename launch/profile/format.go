package profile

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/profile/internal/callgrind"
	"slipway/launch/profile/internal/gprof"
	"slipway/launch/profile/internal/lines"
	"slipway/launch/profile/internal/model"
	"slipway/launch/profile/internal/perf"
	"slipway/launch/profile/internal/pyspy"
	"slipway/launch/profile/internal/tau"
)

// format is a kind of file that a tool writes.
type format struct {
	tool string
	// pattern shows the usual name of a file to the user.
	pattern string
	// parseName reads the rank and thread from a file's usual name.
	parseName func(name string) (model.File, bool)
	// detect recognizes a file of any name by its start.
	detect func(head []byte) bool
	read   func(b *model.Builder, in *lines.Reader, files []model.File, ranks int) error
}

// formats is in the order of preference, for a folder that has several.
var formats = []*format{
	{"tau", "profile.N.C.T", tau.Name, tau.IsFile, tau.ReadFiles},
	{"tau", "tauprofile.xml", tau.MergedName, tau.IsMerged, tau.ReadMerged},
	{"callgrind", "callgrind.out.N", callgrind.Name, callgrind.Is, callgrind.Read},
	{"gprof", "gprof.N.txt", textFileName("gprof."), gprof.Is, gprof.Read},
	{"perf", "perf.N.txt", textFileName("perf."), perf.Is, perf.Read},
	{"py-spy", "py-spy.N.txt", textFileName("py-spy."), pyspy.Is, pyspy.Read},
}

// textFileName returns a parser of the names PREFIX + RANK + ".txt".
func textFileName(prefix string) func(string) (model.File, bool) {
	return func(name string) (model.File, bool) {
		rest, hasPrefix := strings.CutPrefix(name, prefix)
		digits, hasSuffix := strings.CutSuffix(rest, ".txt")
		rank, ok := lines.Index(digits)
		return model.File{Rank: rank}, ok && hasPrefix && hasSuffix
	}
}

// readHead returns the start of a plain file, without a byte order mark.
func readHead(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fault.Problems{{File: path, Message: "this is not a plain file"}}.Err()
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 4096))
	return bytes.TrimPrefix(start, []byte("\ufeff")), err
}

func formatOf(path string, head []byte) *format {
	for _, f := range formats {
		if f.detect(head) || f.pattern == "tauprofile.xml" && strings.HasSuffix(path, ".xml.gz") {
			return f
		}
	}
	return nil
}

// rawDataError tells how to convert the raw data of gprof or perf, which only the tool can read.
// It returns nil for any other file.
func rawDataError(path string, head []byte) error {
	var command string
	name := shell.Word(filepath.Base(path)).Script()
	switch {
	case bytes.HasPrefix(head, []byte("gmon\x01")), bytes.HasPrefix(head, []byte("gmon\x00")):
		command = "gprof -b -L --inline-file-names PROGRAM " + name + " > gprof.0.txt"
	case bytes.HasPrefix(head, []byte("PERFILE2")), bytes.HasPrefix(head, []byte("2ELIFREP")):
		command = "perf script -i " + name + " -F +pid,+srcline --full-source-path > perf.0.txt"
	default:
		return nil
	}
	message := "this is raw data; where it was recorded, turn it into text with: " + command
	return fault.Problems{{File: path, Message: message}}.Err()
}
