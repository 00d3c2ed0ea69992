package mux

import (
	"slices"
	"strconv"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// Lists of console commands, as mi.Listed reads them.
const (
	// motionCommands make a thread go on, and can do so in the background.
	motionCommands = "c cont:inue fg n next s step ni nexti si stepi fin:ish u unt:il adv:ance j:ump sig:nal"
	breakCommands  = "b br:eak tb:reak hb:reak thb:reak"
	// conditionCommands take an expression that gdb evaluates later.
	conditionCommands = breakCommands + " wa:tch rw:atch aw:atch cond:ition dp:rintf cat:ch tc:atch"
	fileCommands      = "fil:e sha:redlibrary so:urce add-auto-load-safe-path add-symbol-file dir:ectory"
)

func firstWord(typed string) string {
	word, _, _ := strings.Cut(typed, " ")
	return word
}

func setsCondition(typed string) bool { return mi.Listed(conditionCommands, firstWord(typed)) }

func namesFile(typed string) bool { return mi.Listed(fileCommands, firstWord(typed)) }

// namesBreakpoints reports whether the first argument of delete, disable or enable is about breakpoints, as a range
// and $bpnum are. Others are about displays, pretty printers and the like.
func namesBreakpoints(argument string) bool {
	return strings.ContainsAny(argument[:1], "0123456789$") || mi.Listed("o:nce c:ount de:lete", argument)
}

var (
	allThreads       = lazyPattern(`^(?:t|thr\w*)\s+a\w*\s+all\b(?:\s+-ascending)?|^taas\b`)
	foreignCondition = lazyPattern(`warning: failed to validate condition at location [^\n]*\n[^\n]*\n`)
	threadList       = lazyPattern(`^i\w*\s+th\w*$`)
)

// runTyped runs a console command. Those that would act on all inferiors are held to the rank's own.
func (s *Server) runTyped(in *inferior, c command) reply {
	typed := c.typed()
	word, rest, _ := strings.Cut(typed, " ")
	numbers := strings.Fields(rest)
	if len(numbers) > 0 && mi.Listed("br:eakpoints", numbers[0]) {
		numbers = numbers[1:]
	}
	areNumbers := strings.Trim(strings.Join(numbers, ""), "0123456789") == ""
	retype := func(text string) { c.arguments = []string{c.arguments[0], mi.Quote(text)} }
	switch {
	case mi.Listed("k:ill", typed):
		return s.kill(in)
	case mi.Listed("d del:ete", word) && areNumbers:
		s.deleteAndTell(in, s.breakpointsOf(in, numbers...))
		return success()
	case mi.Listed("dis disa:ble en:able", word) && areNumbers:
		s.setDisabled(in, s.breakpointsOf(in, numbers...), strings.HasPrefix(word, "dis"))
		return success()
	case mi.Listed("cl:ear", word), mi.Listed("d del:ete dis disa:ble en:able", word) && namesBreakpoints(numbers[0]):
		return failure("that would change other ranks' breakpoints too; give delete, disable or enable plain numbers")
	case mi.Listed("cond:ition ig:nore", word) && len(numbers) > 0 && s.isShared(numbers[0]):
		return failure("the ranks of a node share breakpoint " + numbers[0] + "; change it in the editor or the console")
	case mi.Listed(motionCommands, word) && strings.HasPrefix(strings.TrimSpace(rest), "-a"):
		return failure("-a would resume the node's other ranks too; leave it out")
	case mi.Listed("j:ump", word) && rest != "" && !strings.HasPrefix(rest, "*"):
		// gdb would find the place in every inferior, and refuse to choose.
		c.name, c.arguments = "-slipway-place", []string{mi.Quote(strings.TrimSpace(rest))}
		found := s.forward(in, c)
		if found.Class != "done" {
			return found
		}
		c.name, c.arguments = consoleCommand, []string{"console", mi.Quote("jump *" + found.Str("address") + " &")}
		return s.resume(in, c)
	case mi.Listed(motionCommands, word):
		retype(strings.TrimSuffix(typed, "&") + " &")
		return s.resume(in, c)
	case mi.Listed(breakCommands, word) && strings.HasPrefix(rest, "*"):
		address, condition, hasCondition := strings.Cut(rest[1:], " if ")
		if hasCondition {
			condition = " if " + condition
		}
		retype(word + " " + in.ownAddress(address) + condition)
	case allThreads().MatchString(typed):
		own := "thread apply " + in.number() + ".*"
		if word == "taas" {
			own += " -s"
		}
		retype(allThreads().ReplaceAllLiteralString(typed, own))
	case threadList().MatchString(typed):
		retype(typed + " " + in.number() + ".*")
	}
	if setsCondition(typed) {
		return s.makeTyped(in, c)
	}
	r := s.evaluate(in, c)
	r.output = in.withOwnHistory(r.output)
	return r
}

// makeTyped runs a console command that may make a breakpoint, a watchpoint or a catchpoint.
func (s *Server) makeTyped(in *inferior, c command) reply {
	s.keepBreakpoints()
	s.clearKilled()
	before := s.breakpointsOf(in)
	r := s.evaluate(in, c)
	if r.Class == "error" {
		// gdb keeps one that it cannot insert, and then lets no rank go on.
		isOld := func(b *breakpoint) bool { return slices.Contains(before, b) }
		s.deleteAndTell(in, slices.DeleteFunc(s.breakpointsOf(in), isOld))
		return r
	}
	// gdb would refuse a condition that is valid nowhere. This is about other ranks' locations.
	r.log = foreignCondition().ReplaceAllString(r.log, "")
	return r
}

func (s *Server) isShared(number string) bool {
	n, _ := strconv.Atoi(number)
	return s.breakpoints[n] != nil && s.breakpoints[n].isShared()
}
