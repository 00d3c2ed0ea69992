// Package transfer copies a source folder to a host, and results back, with only
// a POSIX shell and ordinary utilities there.
//
// The host keeps a manifest for each pair of folders, with a record of each path as it was last copied.
//
// Sync asks the host for the status of the source's paths (scan.sh), and for checksums where a status
// does not tell enough (inspect.sh). It compares the answers with the manifest, and sends what differs
// as one archive (install.sh). With nothing to do, it ends after the first call.
//
// Fetch compares the host's listing with the same manifest before it unpacks anything (fetch.sh),
// and then adds the files that have arrived to the manifest (record.sh).
package transfer

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"io"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/shell"
)

// Shell runs a POSIX sh script on the host, with the given input (which may be
// nil) and output, binary-clean and streamed both ways at once. If the script
// exits non-zero, the error holds its standard error.
type Shell func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error

const bufferSize = 64 << 10

//go:embed *.sh
var sources embed.FS

// script returns a file of shell code, without its comments, with its arguments set.
func script(name string, args ...string) string {
	prelude, _ := sources.ReadFile("prelude.sh")
	source, _ := sources.ReadFile(name)
	return shell.WithArguments(string(prelude)+string(source), args...)
}

func command(verb string, args ...string) string {
	return verb + " " + shellescape.QuoteCommand(args) + "\n"
}

// batches splits paths so that each part fits on a command line.
func batches(paths []string) (parts [][]string) {
	size := bufferSize
	for _, name := range paths {
		size += len(name) + 16
		if size > bufferSize {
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

// withInput runs a script on what produce writes, and returns its output. If produce
// fails, the script sees its input end early.
func (run Shell) withInput(ctx context.Context, script string, produce func(io.Writer) error) (string, error) {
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
	local := <-produced
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case local != nil && !errors.Is(local, io.ErrClosedPipe):
		return "", local
	}
	return output.String(), err
}

var errCutShort = errors.New("the host's answer was cut short; try again")

// withOutput runs a script, and has consume read its output. The script is ended when consume returns.
func (run Shell) withOutput(ctx context.Context, script string, consume func(io.Reader) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	reader, writer := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		writer.CloseWithError(run(ctx, script, nil, writer))
	}()
	err := consume(reader)
	stop()
	reader.Close()
	<-ended
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

// inspect has inspect.sh run groups of commands in a folder, and returns a section for each group.
func (run Shell) inspect(ctx context.Context, folder string, groups ...string) ([]string, error) {
	answer, err := run.withInput(ctx, script("inspect.sh", folder), func(input io.Writer) error {
		_, err := io.WriteString(input, strings.Join(groups, command("end_section")))
		return err
	})
	if err != nil {
		return nil, err
	}
	sections := strings.Split(answer, "\x00")
	if len(sections) != len(groups)+1 {
		return nil, errCutShort
	}
	return sections, nil
}
