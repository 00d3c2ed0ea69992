package gdb

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/launch/debug/internal/pydump"
)

func TestPythonFramesTakeThePlaceOfTheInterpreters(t *testing.T) {
	python := &Python{
		Interpreter: regexp.MustCompile(`^eval$`),
		Glue:        regexp.MustCompile(`^glue$`),
		Installed:   regexp.MustCompile(`packages`),
	}
	// A frame is FUNCTION@LIBRARY, with a star if it is the user's own. A Python frame has its file after the @.
	native := func(thread int, text string) Stack {
		stack := Stack{Thread: thread}
		for _, word := range strings.Fields(text) {
			word, own := strings.CutSuffix(word, "*")
			function, library, _ := strings.Cut(word, "@")
			stack.Frames = append(stack.Frames, Frame{Function: function, Library: library, Own: own, File: "a.c"})
		}
		return stack
	}
	thread := func(id int, text string) pydump.Thread {
		thread := pydump.Thread{ID: id}
		for _, frame := range native(0, text).Frames {
			thread.Frames = append(thread.Frames, pydump.Frame{Function: frame.Function, File: frame.Library})
		}
		return thread
	}
	for name, test := range map[string]struct {
		stacks  []Stack
		threads []pydump.Thread
		crashed bool
		want    string
	}{
		"a call of a library": {
			stacks:  []Stack{native(1, "poll@c Recv@mpi glue@packages* call* eval* call* eval* main*")},
			threads: []pydump.Thread{thread(70, "recv@packages read@a.py <module>@a.py")},
			want:    "poll Recv recv read* <module>*",
		},
		"a crash in another thread": {
			stacks:  []Stack{native(2, "call* eval*"), native(1, "wait@c eval*"), native(3, "kernel@mine*")},
			threads: []pydump.Thread{thread(70, "<module>@a.py"), thread(71, "work@a.py")},
			crashed: true,
			want:    "call work* | wait <module>* | kernel*",
		},
		"a program that embeds Python": {
			stacks:  []Stack{native(1, "callback* call@py eval@py run@py main*")},
			threads: []pydump.Thread{thread(70, "hook@a.py")},
			want:    "callback* hook* main*",
		},
		"an installed program": {
			stacks:  []Stack{native(1, "eval*"), native(2, "eval*")},
			threads: []pydump.Thread{thread(70, "train@packages"), thread(71, "monitor@packages")},
			want:    "train* | monitor",
		},
		"threads without ids": {
			stacks:  []Stack{native(1, "eval*"), native(2, "wait@c eval*")},
			threads: []pydump.Thread{thread(0, "<module>@a.py"), thread(0, "work@a.py")},
			want:    "<module>* | wait eval | work*",
		},
	} {
		var stacks []string
		for _, stack := range python.merge(test.stacks, test.threads, map[int]int{70: 1, 71: 2, 72: 3}, 70, test.crashed) {
			var words []string
			for _, frame := range stack.Frames {
				words = append(words, frame.Function+map[bool]string{true: "*"}[frame.Own])
			}
			stacks = append(stacks, strings.Join(words, " "))
		}
		assert.Equal(t, test.want, strings.Join(stacks, " | "), name)
	}
}
