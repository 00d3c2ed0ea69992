package cli

// suspendBetweenLocks has nothing to do, since Windows has no Ctrl-Z.
func suspendBetweenLocks() {}
