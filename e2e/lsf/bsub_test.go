//go:build unix

package lsf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions/shell"
)

// grant is what a job gets on each of its hosts. Memory is in MB, and Limit is the most that the job may use there.
type grant struct {
	Hosts, Slots, Reserved, Limit, GPUs int
	// Other has the rest of the job's resource requirements, in order of the alphabet.
	Other string
}

// options holds the values of each of bsub's options.
type options map[string][]string

func (o options) first(name string) string { return cmp.Or(o[name]...) }

// bsub starts no job. It writes what the job would get into the file grant.json.
func bsub(s site, args []string) error {
	script, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	asked, err := readOptions(args, string(script))
	if err != nil {
		return err
	}
	granted, err := s.grant(asked)
	if err != nil {
		return fmt.Errorf("%w. Job not submitted", err)
	}
	data, err := json.Marshal(granted)
	if err != nil {
		return err
	}
	fmt.Printf("Job <%d> is submitted to default queue <normal>.\n", os.Getpid())
	return os.WriteFile(standInFile("grant.json"), data, 0o600)
}

// readOptions returns a job's options. One on the command line replaces all of its kind in the script.
func readOptions(args []string, script string) (options, error) {
	var words []string
	for line := range strings.SplitSeq(script, "\n") {
		if rest, isDirective := strings.CutPrefix(line, "#BSUB"); isDirective {
			tokens, err := shell.SplitDirective(rest)
			if err != nil {
				return nil, err
			}
			for _, token := range tokens {
				words = append(words, token.Text)
			}
		}
	}
	asked := groupOptions(words)
	maps.Copy(asked, groupOptions(args))
	return asked, nil
}

func groupOptions(words []string) options {
	grouped := options{}
	for ; len(words) > 0; words = words[1:] {
		name, value := words[0], "given"
		if len(words) > 1 && !strings.HasPrefix(words[1], "-") {
			words, value = words[1:], words[1]
		}
		grouped[name] = append(grouped[name], value)
	}
	return grouped
}

func (s site) hasGPUOption() bool {
	syntax := strings.ToUpper(s.Conf["LSB_GPU_NEW_SYNTAX"])
	return s.FixPack >= 3 && (syntax == "Y" || syntax == "EXTEND" || (syntax == "" && s.FixPack >= 13))
}

// checkOptions refuses the options that this site lacks.
func (s site) checkOptions(asked options) error {
	lacking := map[string]bool{
		"-nnodes": !s.CSM, "-n": s.CSM, "-R": s.CSM, "-M": s.CSM, "-x": s.CSM,
		"-gpu": s.CSM || !s.hasGPUOption(),
		"-hl":  !s.isIBM(),
	}
	for name := range asked {
		if lacking[name] {
			return refusal("bsub: illegal option -- " + name[1:])
		}
	}
	if len(asked["-R"]) > 1 && !s.isIBM() {
		return refusal("Invalid syntax; the -R option was used more than once")
	}
	return nil
}

func (s site) grant(asked options) (grant, error) {
	if err := s.checkOptions(asked); err != nil {
		return grant{}, err
	}
	if s.CSM {
		return grant{Hosts: number(cmp.Or(asked.first("-nnodes"), "1"))}, nil
	}
	needs, err := readRequirements(asked["-R"])
	if err != nil {
		return grant{}, err
	}
	slots := number(cmp.Or(asked.first("-n"), "1"))
	// Without a span, the worst case is a host for each slot.
	g := grant{Slots: min(slots, number(cmp.Or(needs["ptile"], "1")))}
	if needs["hosts"] == "1" {
		g.Slots = slots
	}
	g.Hosts = (slots + g.Slots - 1) / g.Slots

	limitUnit, reservationUnit := s.units()
	g.Reserved, err = s.reserved("mem", needs["mem"], reservationUnit, g.Slots)
	if err != nil {
		return g, err
	}
	g.Reserved /= 1024
	g.Limit, err = s.limit(asked, limitUnit, g)
	if err != nil {
		return g, err
	}
	resource, count := "ngpus_excl_p", needs["ngpus_excl_p"]
	if s.hasGPUOption() && count != "" {
		return g, refusal("Bad resource requirement syntax")
	}
	if s.hasGPUOption() {
		resource, count = "ngpus_physical", strings.TrimPrefix(asked.first("-gpu"), "num=")
		count, _, _ = strings.Cut(count, ":")
	}
	g.GPUs, err = s.reserved(resource, count, 1, g.Slots)

	var other []string
	for name, value := range needs {
		if !slices.Contains([]string{"ptile", "hosts", "mem", "ngpus_excl_p"}, name) {
			other = append(other, strings.TrimSuffix(name+"="+value, "="))
		}
	}
	slices.Sort(other)
	g.Other = strings.Join(other, " ")
	return g, err
}

var section = regexp.MustCompile(`(\w+)\[([^]]*)\]|\S+`)

// readRequirements returns the entries of span and rusage by name, and each other section whole.
func readRequirements(requirements []string) (map[string]string, error) {
	const bad = refusal("Bad resource requirement syntax")
	needs := map[string]string{}
	hasSpan := false
	for _, match := range section.FindAllStringSubmatch(strings.Join(requirements, " "), -1) {
		if match[1] != "span" && match[1] != "rusage" {
			needs[match[0]] = ""
			continue
		}
		if match[1] == "span" && hasSpan {
			return nil, bad
		}
		hasSpan = hasSpan || match[1] == "span"
		for entry := range strings.SplitSeq(strings.ReplaceAll(match[2], ",", ":"), ":") {
			name, value, _ := strings.Cut(strings.TrimSpace(entry), "=")
			if value == "" || needs[name] != "" {
				return nil, bad
			}
			needs[name] = value
		}
	}
	return needs, nil
}

var kilobytes = map[string]int{"K": 1, "M": 1 << 10, "G": 1 << 20, "T": 1 << 30}

// units returns, in KB, what a bare number counts in -M and in rusage.
func (s site) units() (limit, reservation int) {
	unit := kilobytes[strings.TrimSuffix(strings.ToUpper(s.Conf["LSF_UNIT_FOR_LIMITS"]), "B")]
	switch {
	case s.Product == volclava2.Product:
		return max(unit, 1024), max(unit, 1024)
	case s.isIBM() && unit != 0:
		return unit, unit
	}
	return 1, 1024
}

var amountSyntax = regexp.MustCompile(`^(\d+)(?:([KMGT])B?)?(?:/(host|task))?$`)

// amount reads a number, with the unit and the method that this version allows after it.
func (s site) amount(text string, unit int) (amount int, method string, ok bool) {
	parts := amountSyntax.FindStringSubmatch(cmp.Or(text, "0"))
	if parts == nil || (parts[2] != "" && s.FixPack < 2) || (parts[3] != "" && s.FixPack < 9) {
		return 0, "", false
	}
	return number(parts[1]) * cmp.Or(kilobytes[parts[2]], unit), parts[3], true
}

// reserved returns how much of a resource is reserved on a host.
func (s site) reserved(resource, text string, unit, slots int) (int, error) {
	amount, method, ok := s.amount(text, unit)
	if !ok {
		return 0, refusal("Bad resource requirement syntax")
	}
	method = cmp.Or(method, s.Methods[resource])
	if method == "task" || method == "PER_TASK" || method == "PER_SLOT" || (method == "" && s.PerTask) {
		return amount * slots, nil
	}
	return amount, nil
}

// limit returns the MB that the job may use on each host, if it uses the same on all.
func (s site) limit(asked options, unit int, g grant) (int, error) {
	amount, method, ok := s.amount(asked.first("-M"), unit)
	if !ok || method != "" {
		return 0, refusal(asked.first("-M") + ": MEMLIMIT value should be a positive integer")
	}
	amount /= 1024
	forJob := cmp.Or(s.Conf["LSB_JOB_MEMLIMIT"], s.Conf["LSB_MEMLIMIT_ENFORCE"])
	hasCgroup := strings.Contains(s.Conf["LSB_RESOURCE_ENFORCE"], "memory")
	switch {
	case !s.isIBM(), hasCgroup && asked["-hl"] != nil:
		return amount, nil
	case hasCgroup:
		return amount * g.Slots, nil
	case strings.EqualFold(forJob, "y"):
		return amount / g.Hosts, nil
	}
	return amount, nil
}

func number(text string) int {
	value, _ := strconv.Atoi(text)
	return value
}
