package sharedlogin

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Start starts a holder that reads from input and writes to output. It does not keep the two files.
type Start func(input, output *os.File) error

// orders is what a new holder reads. It then stays at least until its starter attaches, or its input ends.
type orders struct{ Folder, Destination string }

// greeting is what a new holder writes: the path of its card, or why it has none.
type greeting struct{ Card, Error string }

// detachFlag makes a process start the holder and end. An editor that ends Slipway may end all its descendants.
const detachFlag = "--detach"

// Command returns the Start for a command that calls Main.
func Command(argv ...string) Start {
	return func(input, output *os.File) error {
		cmd, err := startDetached(append(slices.Clip(argv), detachFlag), input, output)
		if err != nil {
			return err
		}
		go cmd.Wait() //nolint:errcheck // The holder's greeting tells whether it has started.
		return nil
	}
}

func startDetached(argv []string, input, output *os.File) (cmd *exec.Cmd, err error) {
	for _, attributes := range waysToDetach() {
		cmd = exec.Command(argv[0], argv[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.SysProcAttr = input, output, attributes
		if err = cmd.Start(); err == nil {
			break
		}
	}
	return cmd, err
}

// Main is the process that Command starts. It ends the login when ctx ends.
func Main(ctx context.Context) error {
	if argv := os.Args; argv[len(argv)-1] == detachFlag {
		hideDescriptors()
		_, err := startDetached(argv[:len(argv)-1], os.Stdin, os.Stdout)
		return err
	}
	leaveFolder()
	return Hold(ctx, os.Stdin, os.Stdout, DialSSH, adopt)
}

// Hold is a holder, from its orders to its end. adopt is called around each login.
func Hold(ctx context.Context, input io.Reader, output io.Writer, dial Dial, adopt Adopt) error {
	var given orders
	if err := json.NewDecoder(input).Decode(&given); err != nil {
		return err
	}
	h, err := newHolder(given, dial, adopt)
	if err != nil {
		_ = json.NewEncoder(output).Encode(greeting{Error: err.Error()})
		return err
	}
	// If the process that started this one has died, the end of the input says so.
	_ = json.NewEncoder(output).Encode(greeting{Card: h.card.file})
	go func() {
		_, _ = io.Copy(io.Discard, input)
		h.change(func() { h.awaited = false })
	}()
	h.run(ctx)
	return nil
}

// Adopt takes on the variables and, until done is called, the folder of the process that asks for a login.
// The agent's socket, a ProxyCommand and Match exec depend on those.
type Adopt func(variables []string, folder string) (done func())

func adopt(variables []string, folder string) (done func()) {
	os.Clearenv()
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
	_ = os.Chdir(folder)
	return leaveFolder
}

// leaveFolder lets the user unmount or remove the folder in which a command ran.
func leaveFolder() { _ = os.Chdir(string(os.PathSeparator)) }
