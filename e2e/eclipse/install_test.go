//go:build linux

package eclipse

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/releasetest"
	st "slipway/e2e/internal/slipwaytest"
)

const (
	feature    = "slipway.feature.group"
	bundleList = "configuration/org.eclipse.equinox.simpleconfigurator/bundles.info"
)

var plugInEntry = regexp.MustCompile(`(?m)^slipway\.eclipse,[^,]+,([^,]+),`)

// installation is the folder of an Eclipse.
type installation string

func run(t *testing.T, argv ...string) {
	t.Helper()
	output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	require.NoError(t, err, "%v\n%s", argv, output)
}

func (i installation) path(name string) string { return filepath.Join(string(i), name) }

func (i installation) copy(t *testing.T) installation {
	folder, err := os.MkdirTemp(st.Scratch(), "eclipse")
	require.NoError(t, err)
	run(t, "cp", "-a", string(i)+"/.", folder)
	return installation(folder)
}

// plugIns returns the folder of each version of the plug-in that Eclipse would load.
func (i installation) plugIns() (folders []string) {
	for _, entry := range plugInEntry.FindAllStringSubmatch(st.ReadFile(i.path(bundleList)), -1) {
		folders = append(folders, i.path(entry[1]))
	}
	return folders
}

// javaArguments are those that start Eclipse with some options of Java's.
func (i installation) javaArguments(t *testing.T, options ...string) []string {
	launchers, _ := filepath.Glob(i.path("plugins/org.eclipse.equinox.launcher_*.jar"))
	require.Len(t, launchers, 1)
	// Eclipse ends before Java's optimizing compiler and its parallel collector would pay.
	quick := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}
	return slices.Concat(quick, options, []string{"-jar", launchers[0], "-nosplash", "-consoleLog"})
}

// director runs p2's director, which does the work of the Install dialog.
func (i installation) director(t *testing.T, args ...string) {
	t.Helper()
	application := []string{"-data", "@none", "-application", "org.eclipse.equinox.p2.director"}
	run(t, slices.Concat([]string{"java"}, i.javaArguments(t, "-Duser.home="+t.TempDir()), application, args)...)
}

// buildSite returns an update site of the checkout's plug-in, with the program for this machine alone.
func buildSite(t *testing.T, version string) string {
	binaries := t.TempDir()
	require.NoError(t, os.Symlink(st.Binary(t), binaries+"/slipway-linux-"+runtime.GOARCH))
	return st.Build(t, "plug-in-"+version, "editors/eclipse/build.sh", "-v", version, "-b", binaries, "OUT") + "/site"
}

// currentSite returns the update site of the release in SLIPWAY_TEST_RELEASE, or else of the checkout.
func currentSite(t *testing.T) (folder, version string) {
	if os.Getenv("SLIPWAY_TEST_RELEASE") == "" {
		return buildSite(t, "7.8.9"), "7.8.9"
	}
	_, version = releasetest.Folder(t)
	// p2 reads within a zip through its bundle for downloads, which this Eclipse lacks.
	zip := releasetest.File(t, "slipway-%s-eclipse.zip")
	return st.Build(t, "site", "sh", "-c", `mkdir "$1" && bsdtar -xf "$0" -C "$1"`, zip, "OUT"), version
}

var prepared struct {
	sync.Mutex
	eclipse installation
}

// withScenarios returns a new Eclipse, with the scenarios and the plug-in, which p2 has installed.
func withScenarios(t *testing.T) installation {
	prepared.Lock()
	defer prepared.Unlock()
	if prepared.eclipse == "" {
		eclipse := installation(releasetest.Eclipse(t)).copy(t)
		site, _ := currentSite(t)
		eclipse.director(t, "-repository", "file:"+site, "-installIU", feature)
		eclipse.addBundle(t, "slipway.eclipse.test", "test")
		prepared.eclipse = eclipse
	}
	return prepared.eclipse.copy(t)
}

// addBundle compiles a folder of editors/eclipse against the installed plug-in, and has Eclipse load it as a bundle.
// Its manifest has the given name, and the version 1.0.0.
func (i installation) addBundle(t *testing.T, name, folder string) {
	plugIns := i.plugIns()
	require.Len(t, plugIns, 1)
	bundle := i.path(name)
	require.NoError(t, os.CopyFS(bundle, os.DirFS(st.Repository("editors/eclipse", folder))))
	run(t, "find", bundle, "-name", "*.java", "-exec",
		"javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-g", "-proc:none", "-Xlint:all,-path", "-Werror",
		"-cp", plugIns[0]+":"+plugIns[0]+"/lib/*:"+i.path("plugins/*"), "-d", bundle, "{}", "+")
	bundles := st.ReadFile(i.path(bundleList)) + name + ",1.0.0," + name + "/,4,false\n"
	require.NoError(t, os.WriteFile(i.path(bundleList), []byte(bundles), 0o600))
}

func TestThePlugInUpdatesAndUninstalls(t *testing.T) {
	eclipse := installation(releasetest.Eclipse(t)).copy(t)
	before := st.ReadFile(eclipse.path(bundleList))
	site, version := currentSite(t)
	eclipse.director(t, "-repository", "file:"+buildSite(t, "0.0.1"), "-installIU", feature)
	require.Equal(t, []string{eclipse.path("plugins/slipway.eclipse_0.0.1")}, eclipse.plugIns())

	eclipse.director(t, "-repository", "file:"+site, "-uninstallIU", feature, "-installIU", feature)
	plugIn := eclipse.path("plugins/slipway.eclipse_" + version)
	require.Equal(t, []string{plugIn}, eclipse.plugIns())
	programs, _ := filepath.Glob(plugIn + "/bin/*")
	require.NotEmpty(t, programs)
	for _, program := range programs {
		info, err := os.Stat(program)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o755), info.Mode(), program)
	}
	notices := st.ReadFile(plugIn + "/THIRD-PARTY-NOTICES.txt")
	for _, words := range []string{"Gson", "Apache License", "LSP4J", "Eclipse Public License - v 2.0"} {
		assert.True(t, strings.Contains(notices, words), "the notices lack %q", words)
	}

	eclipse.director(t, "-uninstallIU", feature)
	assert.Equal(t, before, st.ReadFile(eclipse.path(bundleList)))
}
