package debug

import (
	"bytes"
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
	"slipway/launch/debug/relay"
	"slipway/launch/internal/transfer"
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

// Relays holds the paths, on the host, of the relay for the login node and of that for compute nodes.
type Relays struct {
	Hub   string `json:"hub"`
	Ranks string `json:"ranks"`
}

// Install makes sure that both are there. processor is the compute nodes', or empty if it is the login node's.
func (i Installer) Install(ctx context.Context, processor string) (relays Relays, err error) {
	folder := path.Join(i.Directory, jobscript.Relays)
	var survey strings.Builder
	if err := i.Shell(ctx, "uname -s && uname -m && { ls "+shellescape.Quote(folder)+" 2>/dev/null || true; }", nil, &survey); err != nil {
		return relays, err
	}
	lines := append(strings.Split(survey.String(), "\n"), "")
	if lines[0] != "Linux" {
		return relays, fault.New(fault.Unsupported, "Slipway debugs on Linux only, and %s runs %s; launch/resolve gives the commands of a debugger for you to run", i.Host, lines[0])
	}
	if relays.Hub, err = i.install(ctx, folder, lines[2:], lines[1], relay.Protocol); err != nil || cmp.Or(processor, lines[1]) == lines[1] {
		return Relays{relays.Hub, relays.Hub}, err
	}
	relays.Ranks, err = i.install(ctx, folder, lines[2:], processor, "")
	return relays, err
}

func (i Installer) install(ctx context.Context, folder string, present []string, processor, mustSay string) (string, error) {
	arch := cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[processor], processor)
	source, place, err := findRelay(arch)
	if err != nil {
		return "", fault.New(fault.Unsupported, "debugging on %s (%s) needs Slipway's own binary for that platform, and %v; %s", i.Host, processor, err, howToSupply(arch, place))
	}
	program, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(program)
	name := fmt.Sprintf("%s-%x", relayName(arch), digest[:6])
	if slices.Contains(present, name) {
		return path.Join(folder, name), nil
	}
	i.Progress(int64(len(program)), fmt.Sprintf("copying the debug relay to %s, once", i.Host))
	compressed, sink := io.Pipe()
	defer compressed.Close()
	go func() {
		packer, _ := gzip.NewWriterLevel(sink, gzip.BestSpeed)
		_, err := io.Copy(packer, bytes.NewReader(program))
		_ = sink.CloseWithError(cmp.Or(err, packer.Close()))
	}()
	var said strings.Builder
	script := shell.WithArguments(installScript, folder, name, strconv.Itoa(len(program)), mustSay)
	if err := i.Shell(ctx, script, compressed, &said); err != nil {
		return "", err
	}
	switch words := strings.TrimSpace(said.String()); {
	case words == "installed":
		return path.Join(folder, name), nil
	case strings.Contains(words, "Permission denied"):
		return "", fault.New(fault.Unsupported, "%s lets no program run from %s; give the manager a directory on a file system without noexec", i.Host, folder)
	default:
		return "", fault.New(fault.Unsupported, "%s does not work as this version's debug relay on %s (%.300s); %s", source, i.Host, words, howToSupply(arch, place))
	}
}

func relayName(arch string) string { return "slipway-linux-" + arch }

// howToSupply says how to put a relay at a place.
func howToSupply(arch, place string) string {
	return fmt.Sprintf("copy %s from a release archive of this version to %s, or run this in the source of this version: "+
		"CGO_ENABLED=0 GOOS=linux GOARCH=%s go build -trimpath -ldflags=-s -o %s ./cmd/slipway", relayName(arch), place, arch, shellescape.Quote(place))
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
		if info, err := os.Stat(filepath.Join(folder, relayName(arch))); err == nil && info.Mode().IsRegular() {
			return filepath.Join(folder, relayName(arch)), place, nil
		}
	}
	if runtime.GOOS == "linux" && runtime.GOARCH == arch {
		// This is still the running program if its file has been replaced.
		return "/proc/self/exe", place, nil
	}
	return "", place, fmt.Errorf("there is no %s in %s", relayName(arch), strings.Join(folders, " or "))
}
