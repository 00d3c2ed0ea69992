//go:build linux

package release

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	"slipway/e2e/internal/releasetest"
	st "slipway/e2e/internal/slipwaytest"
)

const updateSite = "slipway-%s-eclipse.zip"

var relayMachines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64, "ppc64le": elf.EM_PPC64}

func runIn(t testing.TB, folder string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%v: %s", argv, output)
	return string(output)
}

// unpack unpacks a package where every account can read it.
func unpack(t *testing.T, name string) string {
	t.Helper()
	file := releasetest.File(t, name)
	folder, err := os.MkdirTemp("", "slipway installed ")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	require.NoError(t, os.Chmod(folder, 0o755))
	switch {
	case filepath.Ext(file) == ".deb":
		runIn(t, folder, "dpkg-deb", "-x", file, ".")
	case name == updateSite:
		// This does to the plug-in's jar what p2 does, which e2e/eclipse runs.
		runIn(t, folder, "sh", "-c", `bsdtar -xOf "$0" 'plugins/*.jar' | bsdtar -xf - && chmod -R 755 bin`, file)
	default:
		runIn(t, folder, "bsdtar", "-xf", file, "--strip-components=1")
	}
	return folder
}

func debianName(arch string) string {
	return "slipway_%s_" + strings.Replace(arch, "ppc64le", "ppc64el", 1) + ".deb"
}

// newAccount returns an account with an empty home and no variables. It is not root, and owns nothing that is installed.
func newAccount(t *testing.T, program string) *st.Home {
	h := st.NewHome(t)
	h.Program, h.Prefix = program, []string{"env", "-i", "HOME=" + h.Dir, "PATH=/usr/bin:/bin"}
	h.Config, h.State = h.Path(".config/slipway"), h.Path(".local/state/slipway")
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chmod(st.Scratch(), 0o711))
		require.NoError(t, os.Chmod(filepath.Dir(h.Dir), 0o711))
		require.NoError(t, os.Chown(h.Dir, 65534, 65534))
		h.Prefix = append(h.Prefix, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
	}
	return h
}

// runsFirstExample runs that of the README in a folder, with the installed program.
func runsFirstExample(h *st.Home, folder string) {
	example := regexp.MustCompile(`(?m)^    .*slipway( serve < \S+)`).FindStringSubmatch(st.ReadFile(folder + "/README.md"))
	require.NotNil(h.T, example)
	output := runIn(h.T, folder, slices.Concat(h.Prefix, []string{"sh", "-c", `"$0"` + example[1], h.Program})...)
	for _, words := range []string{
		`"state":"running"`, `"state":"completed"`, `"exitCode":0`, `"stdout":"hello from Slipway\n"`,
	} {
		assert.Contains(h.T, output, words)
	}
}

// debugsARank stops at a breakpoint, and reads a variable there.
func debugsARank(h *st.Home) {
	st.Need(h.T, "gcc", "gdb")
	source := h.Path("rank.c")
	code := "int main(void) {\nint answer = 42;\nreturn answer; /* @here */\n}\n"
	require.NoError(h.T, os.WriteFile(source, []byte(code), 0o644))
	s := debugtest.Begin(h.Adapter(), "launch", source, M{
		"program": "./rank",
		"build":   M{"command": "gcc -g -o rank rank.c"},
	})
	s.RunTo("here")
	s.Stops("breakpoint", 0)
	assert.Equal(h.T, "42", s.Variables(s.Locals(s.IsAt("here", 0)))["answer"].Value)
	s.Do("continue", M{"threadId": 1})
	assert.Equal(h.T, 42, s.Ends())
}

// forProcessor is a launch that makes Slipway copy a processor's relay. Its job cannot start, unless that is this
// machine's.
func forProcessor(arch string) M {
	processor := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(arch)
	return M{"launch": M{"program": "true", "debug": M{"mode": "unattended", "platform": processor}}}
}

// copiedRelay expects the manager's directory to have the bytes of a folder's relay.
func copiedRelay(h *st.Home, folder, arch string) {
	h.T.Helper()
	copies, _ := filepath.Glob(h.State + "/relays/slipway-linux-" + arch + "-*")
	require.Len(h.T, copies, 1, arch)
	want := sha256.Sum256([]byte(st.ReadFile(folder + "/slipway-linux-" + arch)))
	assert.Equal(h.T, want, sha256.Sum256([]byte(st.ReadFile(copies[0]))), arch)
}

func TestReleaseHoldsStaticProgramsRelaysAndNotices(t *testing.T) {
	t.Parallel()
	release, _ := releasetest.Folder(t)
	type layout struct{ target, program, relays, manual string }
	layouts := map[string]layout{
		"slipway-%s-darwin-amd64.tar.gz": {"darwin/amd64", "slipway", ".", "."},
		"slipway-%s-darwin-arm64.tar.gz": {"darwin/arm64", "slipway", ".", "."},
		"slipway-%s-windows-amd64.zip":   {"windows/amd64", "slipway.exe", ".", "."},
		"slipway-%s.vsix":                {"darwin/arm64", "bin/slipway-darwin-arm64", "bin", "."},
		updateSite:                       {"darwin/arm64", "bin/slipway-darwin-arm64", "bin", "."},
	}
	for arch := range relayMachines {
		layouts["slipway-%s-linux-"+arch+".tar.gz"] = layout{"linux/" + arch, "slipway", ".", "."}
		layouts[debianName(arch)] = layout{"linux/" + arch, "usr/bin/slipway", "usr/lib/slipway", "usr/share/doc/slipway"}
	}
	editorLibraries := map[string]string{"slipway-%s.vsix": "vscode-jsonrpc\n", updateSite: "Eclipse LSP4J"}
	assert.Equal(t, len(layouts), strings.Count(runIn(t, release, "sha256sum", "-c", "SHA256SUMS"), ": OK\n"))

	for name, in := range layouts {
		t.Run(strings.Replace(name, "%s", "VERSION", 1), func(t *testing.T) {
			folder := unpack(t, name)
			notices := st.ReadFile(filepath.Join(folder, in.manual, "THIRD-PARTY-NOTICES.txt"))
			isFor := func(program, target string) {
				_, err := exec.LookPath(program)
				assert.NoError(t, err)
				info, err := buildinfo.ReadFile(program)
				require.NoError(t, err)
				system, arch, _ := strings.Cut(target, "/")
				for _, setting := range []string{"GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=0", "-trimpath=true"} {
					assert.Contains(t, info.String(), "\t"+setting+"\n", program)
				}
				for _, module := range info.Deps {
					heading := "= " + module.Path + "@" + module.Version + "\n"
					assert.True(t, strings.Contains(notices, heading), "%s has no notice", module.Path)
				}
			}
			isFor(filepath.Join(folder, in.program), in.target)
			for arch, machine := range relayMachines {
				relay := filepath.Join(folder, in.relays, "slipway-linux-"+arch)
				isFor(relay, "linux/"+arch)
				file, err := elf.Open(relay)
				require.NoError(t, err)
				defer file.Close()
				assert.Equal(t, machine, file.Machine)
				for _, section := range []string{".interp", ".dynamic", ".symtab", ".debug_info"} {
					assert.Nil(t, file.Section(section), "%s has %s", relay, section)
				}
			}
			seen := map[[sha256.Size]byte]string{}
			require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), "slipway") {
					digest := sha256.Sum256([]byte(st.ReadFile(path)))
					assert.Empty(t, seen[digest], "%s has the same bytes", path)
					seen[digest] = path
				}
				return err
			}))
			if library, isForEditor := editorLibraries[name]; isForEditor {
				assert.Contains(t, notices, "= "+library)
				isFor(folder+"/bin/slipway-darwin-amd64", "darwin/amd64")
				isFor(folder+"/bin/slipway-windows-amd64.exe", "windows/amd64")
				return
			}
			for _, file := range []string{
				"README.md", "docs/installing.md", "testdata/requests/hello.jsonl", "testdata/programs/pi.c",
			} {
				assert.FileExists(t, filepath.Join(folder, in.manual, file))
			}
		})
	}
}

func TestReleaseRunsAndDebugsForANewcomer(t *testing.T) {
	for kind, in := range map[string]struct{ name, program, relays, manual string }{
		"archive": {"slipway-%s-linux-" + runtime.GOARCH + ".tar.gz", "slipway", ".", "."},
		"deb":     {debianName(runtime.GOARCH), "usr/bin/slipway", "usr/lib/slipway", "usr/share/doc/slipway"},
		"vsix":    {"slipway-%s.vsix", "bin/slipway-linux-" + runtime.GOARCH, "bin", ""},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			_, version := releasetest.Folder(t)
			folder := unpack(t, in.name)
			h := newAccount(t, "")
			h.Program = h.Path("slipway")
			require.NoError(t, os.Symlink(filepath.Join(folder, in.program), h.Program))
			assert.Equal(t, st.Outcome{Stdout: "slipway " + version + "\n"}, h.Run("--version"))
			if in.manual != "" {
				runsFirstExample(h, filepath.Join(folder, in.manual))
			}
			debugsARank(h)
			c := h.Serve()
			for arch := range relayMachines {
				c.Wait(c.Do("job/submit", forProcessor(arch)).ID)
				copiedRelay(h, filepath.Join(folder, in.relays), arch)
			}
		})
	}
}

func TestGoInstallFromACloneRunsAndSaysHowToMakeARelay(t *testing.T) {
	t.Parallel()
	st.Need(t, "git")
	h := newAccount(t, "")
	clone, home := filepath.Join(filepath.Dir(h.Dir), "clone"), filepath.Join(filepath.Dir(h.Dir), "the builder's home")
	require.NoError(t, os.Mkdir(home, 0o755))
	runIn(t, "", "git", "clone", "--quiet", "file://"+st.Repository(), clone)
	// Go's caches stand in for the network, and for minutes of compiling.
	caches := strings.Split(runIn(t, "", "go", "env", "GOMODCACHE", "GOCACHE"), "\n")
	shell := []string{
		"env",
		"-i",
		"HOME=" + home,
		"PATH=" + os.Getenv("PATH"),
		"GOMODCACHE=" + caches[0],
		"GOCACHE=" + caches[1],
		"GOPROXY=off",
		"sh",
		"-c",
	}
	runIn(t, clone, append(shell, "go install ./cmd/slipway")...)
	runIn(t, "", "chmod", "-R", "a+rX", clone, home)
	h.Program = home + "/go/bin/slipway"
	describe := "git describe --tags --exact-match 2>/dev/null || git rev-parse --short=12 HEAD"
	version := strings.TrimSpace(runIn(t, clone, "sh", "-c", describe))
	assert.Contains(t, h.Run("--version").Stdout, version)
	runsFirstExample(h, clone)
	debugsARank(h)

	// It lacks this relay as it lacks every one on a Mac.
	arch := "ppc64le"
	if runtime.GOARCH == arch {
		arch = "amd64"
	}
	c := h.Serve()
	failure := c.Fail("unsupported", "job/submit", forProcessor(arch))
	assert.Empty(t, c.Wait(failure.Data.Job).NativeID)
	advice := regexp.MustCompile(`CGO_ENABLED=0 .* \./cmd/slipway`).FindString(failure.Message)
	require.NotEmpty(t, advice, failure.Message)
	runIn(t, clone, append(shell, "umask 022 && "+advice)...)
	c.Wait(c.Do("job/submit", forProcessor(arch)).ID)
	copiedRelay(h, filepath.Dir(h.Program), arch)
}

func TestReleaseRefusesBadArgumentsBeforeItBuilds(t *testing.T) {
	t.Parallel()
	st.Need(t, "git")
	for arguments, words := range map[string]string{
		"-v 1.2":    "three numbers",
		"-v 1.02.3": "three numbers",
		"rpm":       "usage:",
		"-x":        "usage:",
	} {
		out := filepath.Join(t.TempDir(), "out")
		args := append([]string{"-o", out}, strings.Fields(arguments)...)
		output, err := exec.Command(st.Repository("cmd/release/build.sh"), args...).CombinedOutput()
		assert.EqualError(t, err, "exit status 2")
		assert.Contains(t, string(output), words)
		assert.NoDirExists(t, out)
	}
}
