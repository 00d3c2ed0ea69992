package definitions

import "sync"

// DefaultRankVariables returns run.rankVariables for a launcher that lacks the key, and for ranks that no launcher
// starts. The list is that of the built-in mpiexec, even where a user's file of that name hides it.
var DefaultRankVariables = sync.OnceValue(func() []string {
	mpiexec, err := NewCatalog(nil).Load("mpiexec")
	if err != nil {
		panic(err) // The file is part of the program.
	}
	return mpiexec.Run.RankVariables
})
