//go:build linux

package eclipse

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

const feature = "slipway.feature.group"

// installation is the folder of an Eclipse.
type installation string

// bareEclipse returns the Eclipse that .ci/eclipse has assembled, which no test may change.
func bareEclipse(t *testing.T) installation {
	st.Need(t, "java", "javac", "bsdtar", "Xvfb")
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	folder := filepath.Join(cmp.Or(os.Getenv("SLIPWAY_CI_TOOLS"), cache+"/slipway-ci"), "eclipse")
	if _, err := os.Stat(folder); err != nil {
		st.Missing(t, "there is no Eclipse in %s; .ci/eclipse assembles one", folder)
	}
	return installation(folder)
}

func run(t *testing.T, argv ...string) string {
	t.Helper()
	output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	require.NoError(t, err, "%v\n%s", argv, output)
	return string(output)
}

func (i installation) path(name string) string { return filepath.Join(string(i), name) }

func (i installation) copy(t *testing.T) installation {
	folder := filepath.Join(t.TempDir(), "eclipse")
	run(t, "cp", "-a", string(i), folder)
	return installation(folder)
}

// javaArguments are those that start Eclipse with some options of Java's.
func (i installation) javaArguments(t *testing.T, options ...string) []string {
	launchers, _ := filepath.Glob(i.path("plugins/org.eclipse.equinox.launcher_*.jar"))
	require.Len(t, launchers, 1)
	// Eclipse ends before Java's optimizing compiler and its parallel collector would pay.
	quick := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}
	return slices.Concat(quick, options, []string{"-jar", launchers[0], "-nosplash", "-consoleLog"})
}

// director returns the command for p2's director, which does the work of the Install dialog.
func (i installation) director(t *testing.T, args ...string) []string {
	application := []string{"-data", "@none", "-application", "org.eclipse.equinox.p2.director"}
	return slices.Concat([]string{"java"}, i.javaArguments(t, "-Duser.home="+t.TempDir()), application, args)
}

// buildSite returns an update site of the checkout's plug-in, with the program for this machine alone.
func buildSite(t *testing.T, version string) string {
	binaries := t.TempDir()
	require.NoError(t, os.Symlink(st.Binary(t), binaries+"/slipway-linux-"+runtime.GOARCH))
	return st.Build(t, "plug-in-"+version, "editors/eclipse/build.sh", "-v", version, "-b", binaries, "OUT") + "/site"
}

// withPlugIn returns a new Eclipse, in which p2 has installed the plug-in.
func withPlugIn(t *testing.T) installation {
	eclipse := bareEclipse(t).copy(t)
	run(t, eclipse.director(t, "-repository", "file:"+buildSite(t, "7.8.9"), "-installIU", feature)...)
	return eclipse
}

// addScenarios compiles editors/eclipse/test against the installed plug-in, and has Eclipse load it.
func (i installation) addScenarios(t *testing.T) {
	plugIns, _ := filepath.Glob(i.path("plugins/slipway.eclipse_*"))
	require.Len(t, plugIns, 1)
	sources, _ := filepath.Glob(st.Repository("editors/eclipse/test/slipway/eclipse/test/*.java"))
	fragment := i.path("scenarios")
	require.NoError(t, os.CopyFS(fragment, os.DirFS(st.Repository("editors/eclipse/test"))))
	run(t, append([]string{
		"javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-g", "-proc:none", "-Xlint:all,-path", "-Werror",
		"-cp", plugIns[0] + ":" + plugIns[0] + "/lib/*:" + i.path("plugins/*"), "-d", fragment,
	}, sources...)...)
	list := i.path("configuration/org.eclipse.equinox.simpleconfigurator/bundles.info")
	bundles := st.ReadFile(list) + "slipway.eclipse.test,1.0.0,scenarios/,4,false\n"
	require.NoError(t, os.WriteFile(list, []byte(bundles), 0o600))
}
