// Package transfer copies a source folder to a host, and results back, with only
// a POSIX shell and ordinary utilities there.
//
// Sync asks the host about the source's paths (survey.sh), looks closer at those
// in doubt (inspect.sh), compares the answers with its ledger of what it put
// there, and sends what differs as one archive (install.sh). With nothing to do,
// it ends after the first call. Fetch compares the host's listing with the same ledger
// before it unpacks anything (fetch.sh), and then adds what has arrived to that (record.sh).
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

var errCutShort = errors.New("the host's answer was cut short; try again")

// drain runs a script, and has consume read its output. The script is ended when consume returns.
func (run Shell) drain(ctx context.Context, script string, consume func(io.Reader) error) error {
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
