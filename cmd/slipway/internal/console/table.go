package console

import "strings"

// command is one of the console's words.
type command struct {
	// spellings holds its names, the main one first. What follows a colon may be left off, as in gdb.
	spellings string
	arguments string
	summary   string
	run       func(*Console, invocation) error
	traits    trait
}

type trait int

const (
	// repeats is for a command that an empty line runs again.
	repeats trait = 1 << iota
	// moves is for one that resumes ranks, and so may end in &.
	moves
	// takesPlace and takesExpression say how its argument is completed.
	takesPlace
	takesExpression
	// ofAllRanks is for one that cannot be for some ranks only.
	ofAllRanks
)

func (cmd *command) name() string {
	first, _, _ := strings.Cut(cmd.spellings, " ")
	return strings.Replace(first, ":", "", 1)
}

// lookUp returns the command that a word names, or nil.
func lookUp(table []command, word string) *command {
	for i := range table {
		for spelling := range strings.FieldsSeq(table[i].spellings) {
			least, rest, _ := strings.Cut(spelling, ":")
			if strings.HasPrefix(word, least) && strings.HasPrefix(least+rest, word) {
				return &table[i]
			}
		}
	}
	return nil
}

// commands returns the console's words, in the order of help. Any other line goes to gdb.
func commands() []command {
	const step = repeats | moves
	return []command{
		{"b:reak", "[PLACE] [ranks RANKS] [if CONDITION]", "stop at LINE, FILE:LINE, FUNCTION or *ADDRESS",
			breaker(false), takesPlace},
		{"tb:reak", "[PLACE] [ranks RANKS] [if CONDITION]", "the same, once in each rank", breaker(true), takesPlace},
		{"dp:rintf", `PLACE, "FORMAT", ARGUMENTS`, "print at a place, and go on", (*Console).dprintf, takesPlace},
		{"wa:tch", "EXPRESSION [ranks RANKS] [if CONDITION]", "stop when a value changes",
			watcher("write"), takesExpression},
		{"rw:atch", "EXPRESSION", "stop when it is read", watcher("read"), takesExpression},
		{"aw:atch", "EXPRESSION", "stop when it is read or written", watcher("readWrite"), takesExpression},
		{"cat:ch", "[KIND [off]]", "list the kinds of error that stop a rank, or switch one",
			(*Console).catch, ofAllRanks},
		{"cond:ition", "NUMBER [CONDITION]", "change a breakpoint's condition",
			(*Console).condition, takesExpression | ofAllRanks},
		{"ig:nore", "NUMBER COUNT", "pass over a breakpoint so many times in each rank", (*Console).ignore, ofAllRanks},
		{"comm:ands", "[NUMBERS]", "give a breakpoint the commands that follow, up to end",
			(*Console).beginActions, ofAllRanks},
		{"dis:able", "[NUMBERS]", "switch breakpoints off", switcher(true), ofAllRanks},
		{"en:able", "[NUMBERS]", "switch them on again", switcher(false), ofAllRanks},
		{"del:ete d", "[NUMBERS]", "delete breakpoints, or all", (*Console).delete, 0},
		{"cl:ear", "[PLACE]", "delete the breakpoints at a place", (*Console).clear, takesPlace},

		{"cont:inue c fg", "", "let the ranks go on", (*Console).resume, step},
		{"next n", "[COUNT]", "run to the next line, over calls", stepper("next", ""), step},
		{"step s", "[COUNT]", "run to the next line, into calls", stepper("stepIn", ""), step},
		{"nexti ni", "[COUNT]", "run one instruction, over calls", stepper("next", "instruction"), step},
		{"stepi si", "[COUNT]", "run one instruction, into calls", stepper("stepIn", "instruction"), step},
		{"fin:ish", "", "run until the selected function returns", (*Console).finish, step},
		{"unt:il u", "[PLACE]", "run to a place, or to a later line, which leaves a loop",
			(*Console).advance, step | takesPlace},
		{"adv:ance", "PLACE", "run to a place", (*Console).advance, step | takesPlace},
		{"ju:mp j", "PLACE", "go on from another place", (*Console).moveByGdb, moves | takesPlace},
		{"sig:nal", "SIGNAL", "go on with a signal, or with none for 0", (*Console).moveByGdb, moves},
		{"ret:urn", "[VALUE]", "leave the selected function at once", (*Console).returnNow, takesExpression},
		{"interr:upt pause", "", "pause the ranks, as Ctrl-C does", (*Console).interrupt, 0},
		{"wait", "", "wait until the ranks have stopped or ended", (*Console).waitForRanks, 0},
		{"input", "[TEXT]", "give the program a line of input", (*Console).typeInput, ofAllRanks},
		{"eof", "", "end the program's input", (*Console).endInput, ofAllRanks},

		{"p:rint inspect call", "[/FORMAT] EXPRESSION", "show a value in each rank; /x is hexadecimal",
			(*Console).print, takesExpression},
		{"set", "var NAME = VALUE", "change a variable in each rank", (*Console).set, takesExpression},
		{"stats", "ARRAY", "the minimum, maximum, mean and NaNs of an array, or of a slice such as u[0:1000]",
			asker("-stats"), takesExpression},
		{"disp:lay", "[/FORMAT] EXPRESSION", "show a value at each stop", (*Console).display, takesExpression},
		{"und:isplay", "[NUMBERS]", "no longer show it", (*Console).undisplay, ofAllRanks},
		{"i:nfo", "SUBJECT", "see below", (*Console).info, 0},
		{"bac:ktrace bt ba whe:re", "[COUNT | full]", "show the stacks, also of ranks that run", (*Console).backtrace, 0},
		{"up", "[COUNT]", "select the caller's frame", climber(1), repeats},
		{"dow:n", "[COUNT]", "select the callee's frame", climber(-1), repeats},
		{"f:rame", "[NUMBER | FUNCTION]", "show the selected frame, or select one", (*Console).frame, takesPlace},
		{"l:ist", "[PLACE | FIRST,LAST | - | .]", "show source", (*Console).list, repeats | takesPlace},

		{"foc:us", "[RANKS | all]", "choose the ranks that commands act on", (*Console).setFocus, 0},
		{"rank", "[NUMBER]", "select the rank whose frames up, down and list are about", (*Console).selectRank, 0},
		{"thr:ead t", "[NUMBER]", "select a thread of that rank", (*Console).selectThread, 0},

		{"restart", "", "sync, build and start again, without queueing while the job lives",
			(*Console).restart, ofAllRanks},
		{"start", "", "restart, unless the ranks are at their start", (*Console).start, ofAllRanks},
		{"r:un", "", "start, and continue", (*Console).run, moves | ofAllRanks},
		{"k:ill", "", "end the job", (*Console).kill, ofAllRanks},
		{"det:ach", "", "leave, and let the job run on", (*Console).detach, ofAllRanks},
		{"q:uit exi:t", "", "leave; this cancels a job that slipway debug has started", (*Console).quit, ofAllRanks},
		{"so:urce", "FILE", "run the commands in a file", (*Console).source, ofAllRanks},
		{"gdb -exec", "COMMAND", "give gdb a command, even one that the console has too", (*Console).passToGdb, 0},
		{"h:elp", "[COMMAND]", "show this", (*Console).help, 0},
	}
}

// subjects returns the words that follow info. Any other goes to gdb.
func subjects() []command {
	return []command{
		{"lo:cals", "", "the selected frame's variables", asker("-locals"), 0},
		{"ar:gs", "", "its arguments", asker("-args"), 0},
		{"b:reakpoints wat:chpoints", "", "breakpoints and watchpoints", (*Console).infoBreakpoints, 0},
		{"ranks", "", "which ranks run, and where the others have stopped", (*Console).infoRanks, 0},
		{"th:reads", "", "the threads of the selected rank", (*Console).infoThreads, 0},
		{"s:tack", "", "the same as backtrace", (*Console).backtrace, 0},
	}
}
