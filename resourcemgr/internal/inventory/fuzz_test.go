package inventory

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/jobscript"
)

// Whatever its name, each item is read as it was listed, and nothing that is in use or unread seems idle.
func FuzzInventory(f *testing.F) {
	f.Add("pi.abcdefgh23/job.sh/stdout.3", "new\nline/../result", "pi.abcdefgh23@3")
	f.Add("a/jobs", "b", "b")
	f.Fuzz(func(t *testing.T, idleNames, recentNames, note string) {
		// The first name is an item's, and the others are within it.
		idle, recent := strings.Split(idleNames, "/"), strings.Split(recentNames, "/")
		isImpossible := func(name string) bool { return name == "" || strings.ContainsAny(name, "/\x00") }
		if slices.ContainsFunc(slices.Concat(idle, recent, []string{note}), isImpossible) || idle[0] == recent[0] {
			return
		}
		paths := []string{"inbox/box", "inbox/box/" + note}
		for _, names := range [][]string{idle, recent} {
			paths = append(paths, "jobs/"+names[0])
			for _, within := range names[1:] {
				paths = append(paths, "jobs/"+names[0]+"/"+within)
			}
		}
		lastUsed := paths[len(paths)-1]
		// The relay was made while the script ran.
		paths = append(paths, "/", "jobs/"+idle[0], "relays/"+idle[0], "/", lastUsed, "/", "")

		found := parse(strings.Join(paths, "\x00"))
		require.Len(t, found[jobscript.Jobs], 2)
		noted, _, _ := strings.Cut(note, "@")
		for _, names := range [][]string{idle, recent} {
			isIdle := names[0] == idle[0]
			want := &Item{Name: names[0], Folder: isIdle, Recent: !isIdle, Unread: names[0] == noted}
			want.Holds = append(want.Holds, names[1:]...)
			item := found[jobscript.Jobs][names[0]]
			require.Equal(t, want, item)
			require.True(t, item.JobID() == "" || strings.HasPrefix(item.Name, item.JobID()+"."))
		}
		require.Equal(t, []*Item{{Name: idle[0], Folder: true, Recent: true}}, found.In(jobscript.Relays))
	})
}
