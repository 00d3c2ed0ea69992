// Package transfer copies a source folder to a host, and results back, with only
// a POSIX shell and ordinary utilities there.
//
// Sync asks the host about the source's paths (survey.sh), looks closer at those
// in doubt (inspect.sh), compares the answers with its ledger of what it put
// there, and sends what differs as one archive (install.sh). With nothing to do,
// it ends after the first call.
package transfer

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/shell"
)

// Shell runs a POSIX sh script on the host, with the given input (which may be
// nil) and output, binary-clean and streamed both ways at once. If the script
// exits non-zero, the error holds its standard error.
type Shell func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error

// Progress is told how many bytes have been copied. It may be nil.
type Progress func(done, total int64, message string)

const bufferSize = 64 << 10

//go:embed *.sh
var sources embed.FS

// script returns a file of shell code, without its comments, with its arguments set.
func script(name string, args ...string) string {
	var code strings.Builder
	code.WriteString(command("set --", args...))
	for _, file := range []string{"prelude.sh", name} {
		source, _ := sources.ReadFile(file)
		code.WriteString(shell.WithoutComments(string(source)))
	}
	return code.String()
}

func command(verb string, args ...string) string {
	return verb + " " + shellescape.QuoteCommand(args) + "\n"
}

// batches splits paths so that each part fits on a command line.
func batches(paths []string) (parts [][]string) {
	size := bufferSize
	for _, name := range paths {
		if size += len(name) + 16; size > bufferSize {
			parts, size = append(parts, nil), len(name)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], "./"+name)
	}
	return parts
}

// commands applies a verb to any number of paths, or to none.
func commands(verb string, paths []string, first ...string) string {
	var code strings.Builder
	for _, part := range batches(paths) {
		code.WriteString(command(verb, slices.Concat(first, part)...))
	}
	return code.String()
}

// feed runs a script on what produce writes, and returns its output. If produce
// fails, the script sees its input end early.
func (run Shell) feed(ctx context.Context, script string, produce func(io.Writer) error) (string, error) {
	reader, writer := io.Pipe()
	produced := make(chan error, 1)
	go func() {
		defer writer.Close()
		buffered := bufio.NewWriterSize(writer, bufferSize)
		err := produce(buffered)
		if err == nil {
			err = buffered.Flush()
		}
		produced <- err
	}()
	var output strings.Builder
	err := run(ctx, script, reader, &output)
	reader.Close()
	switch local := <-produced; {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case local != nil && !errors.Is(local, io.ErrClosedPipe):
		return "", local
	}
	return output.String(), err
}

type kind byte

const (
	kindFile   kind = 'f'
	kindFolder kind = 'd'
	kindLink   kind = 'l'
	kindOther  kind = '?'
)

// stamp tells one version of a file on the host from another. A rename keeps it.
type stamp struct {
	kind           kind
	size, modified int64
}

// status is what the host says of a path. The zero value stands for an absent one.
type status struct {
	stamp
	mode          fs.FileMode
	device, inode uint64
	// line is the host's own wording.
	line string
}

// terminator ends each record, from the host and in the ledger. No clean path holds it.
const terminator = "//\n"

// parseStatus reads a record from the describe function of prelude.sh.
func parseStatus(line string) (name string, s status, ok bool) {
	var fields [5]string
	name, ok = split(line, fields[:])
	mode, err := strconv.ParseUint(fields[0], 16, 32)
	if !ok || err != nil {
		return "", status{}, false
	}
	s = status{line: line, mode: fs.FileMode(mode).Perm()}
	switch mode >> 12 {
	case 0x8:
		s.kind = kindFile
	case 0x4:
		s.kind = kindFolder
	case 0xa:
		s.kind = kindLink
	default:
		s.kind = kindOther
	}
	s.size, _ = strconv.ParseInt(fields[1], 10, 64)
	s.device, _ = strconv.ParseUint(fields[2], 10, 64)
	s.inode, _ = strconv.ParseUint(fields[3], 10, 64)
	whole, _, _ := strings.Cut(fields[4], ".")
	fraction, _, _ := strings.Cut(fields[4][strings.LastIndexByte(fields[4], '.')+1:], " ")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	nanoseconds, _ := strconv.ParseInt(fraction, 10, 64)
	s.modified = seconds*int64(time.Second) + nanoseconds
	return strings.TrimPrefix(name, "./"), s, true
}

// split fills fields from the start of a record, and returns the path that ends it.
func split(line string, fields []string) (rest string, ok bool) {
	for i := range fields {
		fields[i], line, ok = strings.Cut(line, "/")
	}
	return line, ok
}

func parseStatuses(text string, into map[string]status) {
	for line := range strings.SplitSeq(text, terminator) {
		if name, s, ok := parseStatus(line); ok {
			into[name] = s
		}
	}
}

// is reports whether a local file is this very file, as it can be if the host is
// this machine or shares a file system with it. Only one machine's device numbers agree.
func (s status) is(local fs.FileInfo, hostname string) bool {
	device, inode, _ := identify(local)
	if inode == 0 || inode != s.inode {
		return false
	}
	here, _ := os.Hostname()
	return s.modified == local.ModTime().UnixNano() || device == s.device && hostname == here
}

// meter counts the bytes written to it, and reports them ten times a second.
// It also stops a cancelled copy, since the script's children may outlive it.
type meter struct {
	cancelled   func() error
	progress    Progress
	done, total int64
	message     string
	reported    time.Time
}

func (m *meter) Write(data []byte) (int, error) {
	m.done += int64(len(data))
	if m.progress != nil && time.Since(m.reported) > 100*time.Millisecond {
		m.reported = time.Now()
		m.progress(m.done, max(m.done, m.total), m.message)
	}
	return len(data), m.cancelled()
}

func (m *meter) finish(message string) {
	if m.progress != nil {
		m.progress(m.done, m.done, message)
	}
}

// list names the first few of any number of paths.
func list(paths []string) string {
	var quoted []string
	for _, name := range paths[:min(len(paths), 10)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	text := strings.Join(quoted, ", ")
	if more := len(paths) - len(quoted); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func warn(warnings []string, what string, paths []string) []string {
	if len(paths) == 0 {
		return warnings
	}
	return append(warnings, what+": "+list(paths))
}
