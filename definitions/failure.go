package definitions

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Meaning is what the outcome of a command says.
type Meaning string

// The meanings, from the least severe to the most.
const (
	// Fine means that the command worked. In a definition it marks harmless chatter.
	Fine Meaning = "fine"
	// Deferred means that the scheduler has taken the request, and will act on it later.
	Deferred Meaning = "deferred"
	// Gone means that the command worked, but the scheduler does not know some job.
	Gone Meaning = "gone"
	// Refused means that the scheduler answered, and said no.
	Refused Meaning = "rejected"
	// Impossible means that this scheduler or user cannot do it at all.
	Impossible Meaning = "unsupported"
	// Down means that the request never reached the scheduler.
	Down Meaning = "unreachable"
	// Uncertain means that the request may or may not have taken effect.
	Uncertain Meaning = "uncertain"
)

// Choices lists the meanings in the order above.
func (Meaning) Choices() []string {
	return []string{
		string(Fine), string(Deferred), string(Gone),
		string(Refused), string(Impossible), string(Down), string(Uncertain),
	}
}

func (m Meaning) severity() int { return slices.Index(m.Choices(), string(m)) }

// Failure gives the meaning of a line of a command's error output.
type Failure struct {
	Match    document.Pattern `json:"match,omitzero" jsonschema:"A regular expression for one line of standard error, or of output that is no record."`
	Means    Meaning          `json:"means,omitempty"`
	Commands []string         `json:"commands,omitempty" jsonschema:"The commands that it holds for; all by default."`
	Advice   string           `json:"advice,omitempty" jsonschema:"What to do, added to the scheduler's words."`
}

// Verdict is the meaning of a command's outcome, with the scheduler's own words.
type Verdict struct {
	Meaning Meaning
	Words   string
	// Warnings is what a submit command has said while it accepted a job, line by line and without chatter.
	Warnings []string
}

var never = document.Pattern{Regexp: regexp.MustCompile(`^\b\B`)}

const maxWords, maxWarnings = 2000, 40

// Judge decides what a command's outcome means. "No jobs", "unknown job" and
// "server down" can share an exit code and an empty output, so a failed query
// counts as an answer only if the definition explains every line of it.
func (d *Definition) Judge(command string, reading Reading, stderr string, exitCode int) Verdict {
	errorLines := strings.Split(strings.TrimSpace(document.Text([]byte(stderr))), "\n")
	words := strings.Join(slices.Concat(errorLines, reading.unread), "\n")
	verdict := Verdict{Meaning: Fine, Words: shorten(words)}
	unknownErrors := d.explain(command, errorLines, &verdict)
	unknownOutput := d.explain(command, reading.unread, &verdict)
	deferred := verdict.Meaning == Deferred && isAction(command) && command != Submit
	explained := !unknownErrors && (verdict.Meaning == Gone || deferred)
	switch {
	case command == Submit && reading.records > 0:
		// An id is proof, whatever else was printed.
		verdict.Meaning = Fine
		verdict.Warnings = d.warnings(slices.Concat(errorLines, reading.unread))
	case verdict.Meaning.severity() > Gone.severity():
	case exitCode != 0 && isAction(command) && !explained:
		verdict.Meaning = Refused
	case exitCode != 0 && !explained:
		verdict.Meaning = Down
	case reading.err != nil:
		verdict = Verdict{Meaning: Uncertain, Words: "its output cannot be read: " + reading.err.Error()}
	case command == Submit:
		verdict.Meaning = Uncertain
		verdict.Words = strings.TrimSpace("it printed no job id that the definition's parser finds\n" + verdict.Words)
	case !isAction(command) && reading.records == 0 && (unknownOutput || unknownErrors):
		verdict.Meaning = Uncertain
		verdict.Words = "its output is not in the form that the definition describes:\n" + verdict.Words
	}
	if verdict.Words == "" && exitCode != 0 {
		verdict.Words = fmt.Sprintf("exit code %d", exitCode)
	}
	return verdict
}

func shorten(words string) string {
	words = strings.TrimSpace(words)
	if len(words) <= maxWords {
		return words
	}
	return strings.ToValidUTF8(words[:maxWords], "") + "..."
}

// warnings returns those lines of a submit command that are no chatter, each once.
func (d *Definition) warnings(lines []string) (kept []string) {
	for _, line := range lines {
		if failure := d.failureOf(Submit, line); failure != nil && failure.Means == Fine {
			continue
		}
		line = shorten(line)
		if line == "" || slices.Contains(kept, line) {
			continue
		}
		if len(kept) == maxWarnings {
			return append(kept, "the submit command has said more than this")
		}
		kept = append(kept, line)
	}
	return kept
}

// failureOf returns the last failure that matches a line, so that a child's entries win over its parent's, or nil.
func (d *Definition) failureOf(command, line string) (decisive *Failure) {
	for _, failure := range d.Failures.All() {
		if failure.Match.Matches(line) && (len(failure.Commands) == 0 || slices.Contains(failure.Commands, command)) {
			decisive = failure
		}
	}
	return decisive
}

// explain raises the verdict by the failures that lines match, and reports whether some line matched none.
func (d *Definition) explain(command string, lines []string, verdict *Verdict) (unknown bool) {
	for _, line := range lines {
		decisive := d.failureOf(command, line)
		switch {
		case decisive == nil:
			unknown = unknown || strings.TrimSpace(line) != ""
		case decisive.Means.severity() > verdict.Meaning.severity():
			verdict.Meaning = decisive.Means
			verdict.Words = strings.TrimSpace(verdict.Words + "\n" + decisive.Advice)
		}
	}
	return unknown
}

// Err returns the verdict as an error about subject, or nil if the command gave an answer.
func (v Verdict) Err(subject string) error {
	switch v.Meaning {
	case Fine, Deferred, Gone:
		return nil
	case Refused:
		return fault.New(fault.Rejected, "%s was refused: %s", subject, v.Words)
	case Impossible:
		return fault.New(fault.Unsupported, "%s is not possible here: %s", subject, v.Words)
	}
	return fault.New(fault.Unreachable, "%s failed: %s", subject, v.Words)
}
