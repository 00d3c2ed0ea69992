//go:build unix

package lsf

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// granted submits a launch, and returns what it gets.
func granted(c *st.Client, launch M) grant {
	c.Submit(st.With(launch, M{"manager": "m"}))
	return st.Decode[grant](c.T, []byte(c.Read("bin/grant.json")))
}

func program(resources M) M { return M{"program": "true", "launcher": "none", "resources": resources} }

var twoNodes = program(M{"nodes": 2, "ranksPerNode": 2, "memory": "4GB", "gpus": 2})

func TestANodeGetsItsMemoryAndGPUsAtEverySite(t *testing.T) {
	t.Parallel()
	const unit = "LSF_UNIT_FOR_LIMITS="
	for name, s := range map[string]site{
		"9.1 without a unit":              lsf9,
		"9.1 in KB":                       lsf9.with(unit + "KB"),
		"9.1 in GB, by slot":              lsf9.with(unit + "g").perTask(),
		"9.1 with GPUs by slot":           lsf9.reserving("ngpus_excl_p", "PER_SLOT"),
		"9.1 with a limit on the job":     lsf9.with(unit+"MB", "LSB_MEMLIMIT_ENFORCE=y"),
		"the last without suffixes":       ibm(1).with(unit + "GB"),
		"the first with suffixes":         ibm(2).with(unit + "TB"),
		"the first with -gpu":             ibm(3).with("LSB_GPU_NEW_SYNTAX=Y"),
		"the last without /host":          ibm(8).with("LSB_GPU_NEW_SYNTAX=extend").perTask(),
		"by task, but GPUs by host":       ibm(8).perTask().reserving("ngpus_excl_p", "PER_HOST"),
		"-gpu by task":                    ibm(6).with("LSB_GPU_NEW_SYNTAX=extend").reserving("ngpus_physical", "PER_TASK"),
		"the first with /host":            ibm(9).perTask(),
		"the last without -gpu by itself": ibm(12),
		"the first with -gpu by itself":   ibm(13).perTask(),
		"-gpu turned off":                 ibm(13).with("LSB_GPU_NEW_SYNTAX=N"),
		"a limit on the job":              ibm(15).with("LSB_JOB_MEMLIMIT=Y"),
		"a limit on each process":         ibm(15).with("LSB_JOB_MEMLIMIT=n", "LSB_MEMLIMIT_ENFORCE=y"),
		"a cgroup":                        ibm(15).with("LSB_JOB_MEMLIMIT=y", "LSB_RESOURCE_ENFORCE=cpu memory gpu"),
		"OpenLava":                        openlava,
		"volclava 1":                      volclava1.with(unit + "GB"),
		"volclava 2":                      volclava2.with("LSB_JOB_MEMLIMIT=y"),
		"volclava 2 in KB":                volclava2.with(unit + "KB"),
		"volclava 2 in GB, by task":       volclava2.with(unit + "GB").perTask(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			attributes := M{}
			if !s.isIBM() {
				attributes["gpuResource"] = "ngpus_excl_p"
			}
			got := granted(s.serve(s.install(t), attributes), twoNodes)
			assert.Equal(t, grant{Hosts: 2, Slots: 2, Reserved: 4096, Limit: 4096, GPUs: 2}, got)
		})
	}
}

func TestALimitOnTheJobAllowsForAsManyHostsAsLSFMayChoose(t *testing.T) {
	t.Parallel()
	s := ibm(15).with("LSB_JOB_MEMLIMIT=y")
	got := granted(s.serve(s.install(t), M{}), program(M{"ranks": 3, "memory": "1GB"}))
	assert.Equal(t, grant{Hosts: 3, Slots: 1, Reserved: 1024, Limit: 1024}, got)
}

func TestAJobThatDoesNotFillItsNodeGetsAllOfItsMemoryAndGPUs(t *testing.T) {
	t.Parallel()
	s := ibm(8).perTask()
	got := granted(s.serve(s.install(t), M{}), program(M{"ranks": 2, "ranksPerNode": 8, "memory": "8GB", "gpus": 8}))
	assert.Equal(t, grant{Hosts: 1, Slots: 2, Reserved: 8192, Limit: 8192, GPUs: 8}, got)
}

func TestTheUnitIsNeverGuessed(t *testing.T) {
	t.Parallel()
	s := lsf9.with("LSF_UNIT_FOR_LIMITS=GB")
	h := s.install(t)
	c := s.serve(h, M{})
	launch := st.With(program(M{"memory": "2GB"}), M{"manager": "m"})
	want := grant{Hosts: 1, Slots: 1, Reserved: 2048, Limit: 2048}
	withUnit := func(unit string) M { return st.With(launch, M{"attributes": M{"memoryUnit": unit}}) }

	refused := c.Fail("rejected", "job/submit", M{"launch": withUnit("MB")})
	assert.Contains(t, refused.Message, "memoryUnit is MB, but by "+h.Path("conf/lsf.conf")+" it must be GB")

	common := h.Write("common.conf", strings.ReplaceAll(h.Read("conf/lsf.conf"), "\n", "\r\n"))
	h.Write("conf/lsf.conf", fmt.Sprintf("#INCLUDE %q\n", common))
	assert.Equal(t, want, granted(c, launch))

	require.NoError(t, os.Remove(common))
	assert.Contains(t, c.Fail("rejected", "job/submit", M{"launch": launch}).Message, "memoryUnit is needed")
	require.NoError(t, os.Remove(h.Path("bin/grant.json")))
	assert.Equal(t, want, granted(c, withUnit("GB")))
}

func TestWhatSlotsCannotShareIsRefused(t *testing.T) {
	t.Parallel()
	s := ibm(8).perTask()
	c := s.serve(s.install(t), M{})
	for key, resources := range map[string]M{
		"resources.gpus":   {"ranksPerNode": 4, "gpus": 2},
		"resources.memory": {"ranks": 4, "memory": "1GB"},
	} {
		refused := c.Fail("invalid", "job/submit", M{"launch": st.With(program(resources), M{"manager": "m"})})
		assert.Contains(t, refused.Message, key+": this site reserves")
	}
}

func TestTheManagersAttributesWinOverTheSite(t *testing.T) {
	t.Parallel()
	s := ibm(15).with("LSB_JOB_MEMLIMIT=y")
	got := granted(s.serve(s.install(t), M{"MEMORYLIMITPER": "process"}), twoNodes)
	assert.Equal(t, 2048, got.Limit)
}

func TestOnlyAJobWithMemoryOrGPUsAsksTheSite(t *testing.T) {
	t.Parallel()
	s := ibm(15)
	h := s.install(t)
	require.NoError(t, os.Remove(h.Path("bin/lsid")))
	c := s.serve(h, M{})
	assert.Equal(t, grant{Hosts: 1, Slots: 1}, granted(c, program(M{})))
	refused := c.Fail("unreachable", "job/submit", M{"launch": st.With(twoNodes, M{"manager": "m"})})
	assert.Contains(t, refused.Message, "lsid")
}

func TestUnderCSMAJobAsksForWholeNodes(t *testing.T) {
	t.Parallel()
	s := ibm(9)
	s.CSM = true
	launch := program(M{"ranks": 12, "ranksPerNode": 6, "threads": 7, "gpus": 6, "memory": "4GB", "exclusive": true})
	assert.Equal(t, grant{Hosts: 2}, granted(s.serve(s.install(t), M{"csm": true}), launch))
}

func TestALaunchReplacesOnlyItsPartOfAScriptsRequirements(t *testing.T) {
	t.Parallel()
	const header = "#BSUB -n 4 -M 1\n#BSUB -R 'select[avx2] span[ptile=2] rusage[mem=1:tmp=5]'\n"
	for name, s := range map[string]site{
		"9.1":      lsf9.perTask(),
		"10.1":     ibm(15).with("LSB_JOB_MEMLIMIT=y"),
		"volclava": volclava2,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := s.serve(s.install(t), M{"requirements": []string{"order[mem]"}})
			const other = "order[mem] select[avx2] tmp=5"
			script := M{"scriptText": header + "hostname\n", "resources": M{"memory": "2GB"}}
			assert.Equal(t, grant{Hosts: 2, Slots: 2, Reserved: 2048, Limit: 2048, Other: other}, granted(c, script))

			script["resources"] = M{"memory": "2GB", "ranks": 8, "nodes": 2}
			assert.Equal(t, grant{Hosts: 2, Slots: 4, Reserved: 2048, Limit: 2048, Other: other}, granted(c, script))
		})
	}
}

func TestADefaultYieldsToAScript(t *testing.T) {
	t.Parallel()
	h := ibm(15).install(t)
	h.Define("site", "extends = 'lsf'\nresources = { memory = '1GB', gpus = 1 }")
	c := h.Serve()
	c.Do("manager/add", M{"name": "m", "definition": "site"})
	script := M{"scriptText": "#BSUB -M 3GB -R rusage[mem=2GB] -gpu num=4:mode=shared\nhostname\n"}
	assert.Equal(t, grant{Hosts: 1, Slots: 1, Reserved: 2048, Limit: 3072, GPUs: 4}, granted(c, script))
	assert.Equal(t, grant{Hosts: 1, Slots: 1, Reserved: 1024, Limit: 1024, GPUs: 1}, granted(c, M{"scriptText": "true"}))
}
