//go:build linux

package gridengine

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/difftest"
	"slipway/e2e/internal/gridtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestScriptsRunAsUnderQsub(t *testing.T) {
	t.Parallel()
	st.Need(t, "/bin/csh")
	difftest.Compare(t, gridtest.StartForScripts(t).HomeOf(t, "nobody"), "gridengine")
}

func TestEachOptionOfQsubHasACaseOrAReason(t *testing.T) {
	used := map[string]bool{}
	for _, c := range difftest.Cases(t, "gridengine") {
		for _, directive := range regexp.MustCompile(`(?m)^#\$ .*`).FindAllString(c.Script, -1) {
			for word := range strings.FieldsSeq(directive) {
				used[word] = true
			}
		}
	}
	list, err := os.ReadFile(st.Repository("testdata/scripts/gridengine/options.txt"))
	require.NoError(t, err)
	options := regexp.MustCompile(`(?m)^(-\S+) *(.*)$`).FindAllStringSubmatch(string(list), -1)
	require.NotEmpty(t, options)
	for _, option := range options {
		name, reason := option[1], option[2]
		assert.Equal(t, reason == "", used[name], "whether a case uses %s", name)
	}
}
