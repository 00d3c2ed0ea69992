// Package install copies the relay, which is Slipway's own binary, to a manager's host.
package install

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	_ "embed" // for the script
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

//go:embed install.sh
var installScript string

// Installer keeps relays in a manager's directory, named by their content.
type Installer struct {
	Shell transfer.Shell
	// Host is for messages, and Directory is the manager's.
	Host, Directory string
	Progress        func(size int64, message string)
}

// On returns the Installer for a manager's host.
func On(host *resourcemgr.JobHost, progress activity.Progress) Installer {
	return Installer{
		Shell:     runner.Shell(host),
		Host:      host.Where(),
		Directory: path.Clean(host.Directory.Text()),
		Progress:  progress.WillCopy,
	}
}

// Install makes sure that the host has the relay for the login node, and that for compute nodes.
// processor is the compute nodes', or empty if it is the login node's.
func (i Installer) Install(ctx context.Context, processor string) (findings.Relays, error) {
	var output strings.Builder
	script := "uname -s && uname -m && { ls " + shellescape.Quote(i.folder()) + " 2>/dev/null || true; }"
	if err := i.Shell(ctx, script, nil, &output); err != nil {
		return findings.Relays{}, err
	}
	lines := append(strings.Split(output.String(), "\n"), "")
	system, loginProcessor, present := lines[0], lines[1], lines[2:]
	if system != "Linux" {
		return findings.Relays{}, fault.New(fault.Unsupported,
			"Slipway debugs and forwards ports on Linux only, and %s runs %s; "+
				"launch/resolve gives the commands of a debugger for you to run",
			i.Host, system)
	}
	hub, err := i.install(ctx, present, loginProcessor, relay.Protocol)
	if err != nil {
		return findings.Relays{}, err
	}
	if processor == "" || processor == loginProcessor {
		return findings.Relays{Hub: hub, Ranks: hub}, nil
	}
	ranks, err := i.install(ctx, present, processor, "")
	return findings.Relays{Hub: hub, Ranks: ranks}, err
}

func (i Installer) folder() string { return path.Join(i.Directory, jobscript.Relays) }

// goArchitectures has Go's names for the processors that uname names otherwise.
var goArchitectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64"}

// install copies the relay for one processor, unless it is among those present, and returns its path.
// protocol is what the copy must answer when it is tried. It is empty for one that the login node cannot run.
func (i Installer) install(ctx context.Context, present []string, processor, protocol string) (string, error) {
	arch := cmp.Or(goArchitectures[processor], processor)
	source, place, err := findRelay(arch)
	if err != nil {
		return "", fault.New(fault.Unsupported,
			"the relay on %s (%s) needs Slipway's own binary for that platform, and %v; %s",
			i.Host, processor, err, howToSupply(arch, place))
	}
	program, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(program)
	name := fmt.Sprintf("%s-%x", relayName(arch), digest[:6])
	installed := path.Join(i.folder(), name)
	if slices.Contains(present, name) {
		return installed, nil
	}

	i.Progress(int64(len(program)), fmt.Sprintf("copying the relay to %s, once", i.Host))
	compressed := compress(program)
	defer compressed.Close()
	var output strings.Builder
	script := shell.WithArguments(installScript, i.folder(), name, strconv.Itoa(len(program)), protocol)
	if err := i.Shell(ctx, script, compressed, &output); err != nil {
		return "", err
	}
	answer := strings.TrimSpace(output.String())
	switch {
	case answer == "installed":
		return installed, nil
	case strings.Contains(answer, "Permission denied"):
		return "", fault.New(fault.Unsupported,
			"%s lets no program run from %s; give the manager a directory on a file system without noexec",
			i.Host, i.folder())
	}
	return "", fault.New(fault.Unsupported, "%s does not work as this version's relay on %s (%.300s); %s",
		source, i.Host, answer, howToSupply(arch, place))
}

// compress streams data as gzip, until the result is closed.
func compress(data []byte) io.ReadCloser {
	compressed, sink := io.Pipe()
	go func() {
		packer, _ := gzip.NewWriterLevel(sink, gzip.BestSpeed)
		_, err := packer.Write(data)
		if err == nil {
			err = packer.Close()
		}
		_ = sink.CloseWithError(err)
	}()
	return compressed
}

func relayName(arch string) string { return "slipway-linux-" + arch }

// howToSupply says how to put a relay at a place.
func howToSupply(arch, place string) string {
	return fmt.Sprintf("copy %s from a release archive of this version to %s, "+
		"or run this in the source of this version: "+
		"CGO_ENABLED=0 GOOS=linux GOARCH=%s go build -trimpath -ldflags=-s -o %s ./cmd/slipway",
		relayName(arch), place, arch, shellescape.Quote(place))
}

// findRelay returns the relay, and the path at which a new one would be found instead.
// It prefers a supplied file to this program, which may need a newer C library than the cluster has.
func findRelay(arch string) (source, place string, err error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	folders := filepath.SplitList(os.Getenv("SLIPWAY_RELAYS"))
	if err == nil {
		folders = append(folders, filepath.Dir(self), filepath.Join(filepath.Dir(self), "..", "lib", "slipway"))
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
	place = relayName(arch)
	if len(folders) > 0 {
		place = filepath.Join(folders[0], place)
	}
	for _, folder := range folders {
		file := filepath.Join(folder, relayName(arch))
		info, err := os.Stat(file)
		if err == nil && info.Mode().IsRegular() {
			return file, place, nil
		}
	}
	if runtime.GOOS == "linux" && runtime.GOARCH == arch {
		// This is still the running program if its file has been replaced.
		return "/proc/self/exe", place, nil
	}
	return "", place, fmt.Errorf("there is no %s in %s", relayName(arch), strings.Join(folders, " or "))
}
