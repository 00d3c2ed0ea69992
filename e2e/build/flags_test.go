//go:build unix

package build

import (
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestFlagsFollowThoseThatAMakefileSets(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "make")
	c.Write("Makefile", `CFLAGS = -O2 -Iinclude
FFLAGS := -O1
first := $(firstword $(MAKEFILE_LIST))
all: CFLAGS += -Dall
all: part.o
	@echo $(first) $(CFLAGS), $(FFLAGS)
	@$(MAKE) -s -C below
%.o: CFLAGS += -fPIC
part.o:
	@echo $(CFLAGS)
`)
	c.Write("below/Makefile", "CXXFLAGS = -std=c++17\nall:\n\t@echo $(CXXFLAGS)\n")
	ran := st.Completes(c, M{"build": M{"only": true, "flags": "-O3 -Da#b"}})
	assert.Equal(t, "-O2 -Iinclude -Dall -O3 -Da#b -fPIC\n"+
		"Makefile -O2 -Iinclude -O3 -Da#b -Dall, -O1 -O3 -Da#b\n-std=c++17 -O3 -Da#b\n", ran.Build)
}

func TestFlagsThatHaveNoEffectGetAWarning(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "make", "cc")
	c.Write("hello.c", st.GreeterSource)
	c.Write("Makefile", `CFLAGS = -DGREETING=\"hello\"
hello: hello.c
	cc $(CFLAGS) -o hello hello.c
deaf: hello.c
	cc -DGREETING=\"hello\" -o deaf hello.c
`)
	warnings := func(command, flags string) []string {
		return st.Completes(c, M{"build": M{"only": true, "command": command, "flags": flags}}).Job.Warnings
	}
	assert.Empty(t, warnings("make", "-O1"))
	assert.Empty(t, warnings("make", "-O1"), "the program is up to date, and has these flags")
	assert.Regexp(t, `^\[build.flags: .* make keeps what is up to date`, warnings("make", "-O3"))
	assert.Regexp(t, `^\[build.flags: a compiler ran without -O3; .*: cc -DGREETING=\S+ -o deaf hello.c\]$`,
		warnings("make deaf", "-O3"))
}
