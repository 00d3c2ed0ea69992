// Package releasetest finds or builds the packages of a release.
package releasetest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// Folder returns the packages that SLIPWAY_TEST_RELEASE names, or else builds them, once.
func Folder(t testing.TB) (folder, version string) {
	t.Helper()
	st.Need(t, "git", "bsdtar", "dpkg-deb", "node")
	if folder = os.Getenv("SLIPWAY_TEST_RELEASE"); folder == "" {
		if _, err := os.Stat(st.Repository("editors/vscode/node_modules")); err != nil {
			st.Missing(t, "the extension's packages are not installed; run npm ci in editors/vscode")
		}
		Eclipse(t)
		folder = st.Build(t, "release", "cmd/release/build.sh", "-v", "v7.8.9", "-o", "OUT")
	}
	found := regexp.MustCompile(`slipway-(\S+)\.vsix`).FindStringSubmatch(st.ReadFile(folder + "/SHA256SUMS"))
	require.NotNil(t, found, "%s holds no whole release", folder)
	return folder, found[1]
}

// Eclipse returns the folder of the Eclipse that .ci/eclipse has assembled, which no test may change.
func Eclipse(t testing.TB) string {
	t.Helper()
	st.Need(t, "java", "javac")
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	folder := filepath.Join(cmp.Or(os.Getenv("SLIPWAY_CI_TOOLS"), cache+"/slipway-ci"), "eclipse")
	if _, err := os.Stat(folder); err != nil {
		st.Missing(t, "there is no Eclipse in %s; .ci/eclipse assembles one", folder)
	}
	return folder
}

// File returns the package whose name has the version at %s.
func File(t testing.TB, name string) string {
	t.Helper()
	folder, version := Folder(t)
	return filepath.Join(folder, fmt.Sprintf(name, version))
}
