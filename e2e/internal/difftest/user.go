package difftest

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	st "slipway/e2e/internal/slipwaytest"
)

//go:embed probe.sh
var probe []byte

// way is a way to submit a script.
type way string

const (
	native   way = "native"
	script   way = "script"
	imported way = "import"
)

// user submits cases.
type user struct {
	home      *st.Home
	scheduler *scheduler
}

func (u *user) probePath() string { return u.home.Path("probe.sh") }

// trial is one case, submitted in one way from a folder of its own.
type trial struct {
	*user
	Case
	way way
	result
	// slipwayID is empty for the scheduler's own job.
	slipwayID, nativeID string
}

// run submits a case, and returns what has come of it.
func (u *user) run(ctx context.Context, c Case, w way) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, st.Timeout)
	defer cancel()
	t := &trial{user: u, Case: c, way: w}
	t.folder = u.home.Path(filepath.Join(c.Name, string(w), "case"))
	if err := t.prepare(ctx); err != nil {
		return result{}, err
	}
	if err := t.submit(ctx); err != nil || t.result.refused {
		return t.result, err
	}
	err := t.follow(ctx)
	if err != nil || t.waits {
		_, failure := t.shell(context.WithoutCancel(ctx), t.cancelCommand())
		err = errors.Join(err, failure)
	}
	return t.result, err
}

// prepare makes the folder as the user, who may not be the one that runs the tests.
func (t *trial) prepare(ctx context.Context) error {
	folder := shellescape.Quote(t.folder)
	text := "printf %s " + shellescape.Quote(t.fill(t.Script))
	if t.way == native && t.edit != "" {
		text += " | sed " + shellescape.Quote(t.edit)
	}
	lines := fmt.Sprintf("set -e; mkdir -p %s; cd %[1]s; %s >job.sh\n%s", folder, text, t.fill(t.before))
	_, _, err := t.execute(ctx, lines)
	return err
}

func (t *trial) fill(text string) string {
	return strings.NewReplacer("@FOLDER@", t.folder, "@PROBE@", "bash "+t.probePath()).Replace(text)
}

// submitCommand returns shell lines that submit job.sh.
func (t *trial) submitCommand() string {
	with := "env" + t.With + " "
	submit := with + t.slipway("submit --json") + t.flags
	switch t.way {
	case native:
		return with + strings.NewReplacer("OPTIONS", t.Options, "ARGUMENTS", t.arguments).Replace(t.scheduler.Submit)
	case script:
		return submit + " --manager " + manager + " --script job.sh --" + t.arguments
	}
	// The empty file keeps the launch out of any project that is further up.
	save := ": >" + projectFile + " && " + t.slipway("import --manager "+manager+" --save imported job.sh")
	return save + " && " + submit + " --launch imported --" + t.arguments
}

func (t *trial) slipway(words string) string {
	return shellescape.Quote(t.home.Command().Args[len(t.home.Prefix)]) + " " + words
}

func (t *trial) cancelCommand() string {
	if t.way == native {
		return t.scheduler.Cancel
	}
	return t.slipway("cancel " + t.slipwayID)
}

func (t *trial) submit(ctx context.Context) error {
	stdout, stderr, err := t.execute(ctx, t.inFolder(t.fill(t.submitCommand())))
	t.said = stderr
	if ctx.Err() != nil {
		return err
	}
	if err != nil {
		t.result.refused = true
		return nil //nolint:nilerr // A refusal is a result.
	}
	if t.way == native {
		found := t.scheduler.ID.FindStringSubmatch(stdout)
		if found == nil {
			return fmt.Errorf("the submit command has printed no id: %s%s", stdout, stderr)
		}
		t.nativeID = found[1]
		return nil
	}
	var job struct {
		ID, NativeID string
		Warnings     []string
	}
	err = json.Unmarshal([]byte(stdout), &job)
	t.slipwayID, t.nativeID, t.warnings = job.ID, job.NativeID, job.Warnings
	return err
}

var number = regexp.MustCompile(`\d+`)

// follow waits for the job's end, unless it has none, and fills in the result.
func (t *trial) follow(ctx context.Context) (err error) {
	s := t.scheduler
	if t.then != "" {
		if t.printed, err = t.shell(ctx, "set -e\n"+t.fill(t.then)); err != nil {
			return err
		}
	}
	if !t.waits {
		if err := t.awaitEnd(ctx); err != nil {
			return err
		}
	}
	if t.record, err = t.shell(ctx, s.Record); err != nil {
		return err
	}
	if t.record == "" {
		return fmt.Errorf("the scheduler has no record of job %s", t.nativeID)
	}
	others, err := t.shell(ctx, s.OtherIDs)
	if err != nil {
		return err
	}
	t.ids = append(number.FindAllString(others, -1), number.FindString(t.nativeID))
	t.files, err = readFiles(t.folder)
	return err
}

func (t *trial) awaitEnd(ctx context.Context) (err error) {
	s := t.scheduler
	wait := fmt.Sprintf("while {\n%s\n} >/dev/null; do sleep 0.3; done\n%s\n", s.Live, s.Collect)
	if t.way == native {
		t.end, err = t.shell(ctx, wait+s.Outcome)
		return err
	}
	// slipway wait exits as the job did.
	stdout, err := t.shell(ctx, wait+t.slipway("wait --json "+t.slipwayID)+" || true")
	if err != nil {
		return err
	}
	var job struct {
		State, Signal string
		ExitCode      json.Number
	}
	err = json.Unmarshal([]byte(stdout), &job)
	t.end = job.State + " " + cmp.Or(job.Signal, job.ExitCode.String())
	return err
}

// shell runs lines in the trial's folder, which must succeed, and returns their trimmed output.
func (t *trial) shell(ctx context.Context, lines string) (string, error) {
	if lines == "" {
		return "", nil
	}
	stdout, _, err := t.execute(ctx, t.inFolder("JOB="+shellescape.Quote(t.nativeID)+"\n"+lines))
	return strings.TrimSpace(stdout), err
}

func (t *trial) inFolder(lines string) string {
	return "cd " + shellescape.Quote(t.folder) + " || exit\n" + lines
}

// execute runs shell lines as the user, on the login node.
func (u *user) execute(ctx context.Context, lines string) (stdout, stderr string, err error) {
	shell := *u.home
	shell.Program = "sh"
	prepared := shell.Command("-c", lines)
	cmd := exec.CommandContext(ctx, prepared.Path, prepared.Args[1:]...)
	var output, diagnostics strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = prepared.Dir, prepared.Env, &output, &diagnostics
	cmd.WaitDelay = 10 * time.Second
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s\n%w: %s", lines, errors.Join(err, ctx.Err()), &diagnostics)
	}
	return output.String(), diagnostics.String(), err
}
