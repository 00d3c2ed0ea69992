package slipway.eclipse.views;

import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jface.action.Action;
import slipway.eclipse.Method;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Job;
import slipway.eclipse.Protocol.JobAction;
import slipway.eclipse.Service;
import slipway.eclipse.Ui;

/** What a view offers to do with its selected jobs. Each action takes those for which the service allows it. */
final class JobActions {
  private static final int MAX_NAMED = 10;

  final Action console = Widgets.action("Show Console", "console", this::showConsole);
  final Action profile = Widgets.action("Show Profile", "profile", () -> ProfileView.open(this.jobs.get(0)));
  final Action hold = Widgets.action("Hold", "hold",
      () -> control(JobAction.HOLD, "Holding", Protocol.JOB_HOLD, (p, id) -> p.id = id));
  final Action release = Widgets.action("Release", "release",
      () -> control(JobAction.RELEASE, "Releasing", Protocol.JOB_RELEASE, (p, id) -> p.id = id));
  final Action suspend = Widgets.action("Suspend", "hold",
      () -> control(JobAction.SUSPEND, "Suspending", Protocol.JOB_SUSPEND, (p, id) -> p.id = id));
  final Action resume = Widgets.action("Resume", "release",
      () -> control(JobAction.RESUME, "Resuming", Protocol.JOB_RESUME, (p, id) -> p.id = id));
  final Action rerun = Widgets.action("Rerun", "refresh", () -> Submissions.rerun(this.jobs.get(0), null));
  final Action rerunFailed =
      Widgets.action("Rerun Failed Tasks", "refresh", () -> Submissions.rerun(this.jobs.get(0), "failed"));
  final Action cancel = Widgets.action("Cancel Job…", "cancel", this::cancel);
  final Action forget = Widgets.action("Forget…", "remove", this::forget);

  private List<Job> jobs = List.of();

  void select(List<Job> selected) {
    jobs = selected;
    console.setEnabled(jobs.size() == 1);
    profile.setEnabled(jobs.size() == 1 && !allowing(JobAction.PROFILE).isEmpty());
    hold.setEnabled(!allowing(JobAction.HOLD).isEmpty());
    release.setEnabled(!allowing(JobAction.RELEASE).isEmpty());
    suspend.setEnabled(!allowing(JobAction.SUSPEND).isEmpty());
    resume.setEnabled(!allowing(JobAction.RESUME).isEmpty());
    rerun.setEnabled(jobs.size() == 1 && !allowing(JobAction.RERUN).isEmpty());
    rerunFailed.setEnabled(jobs.size() == 1 && !allowing(JobAction.RERUN_FAILED).isEmpty());
    cancel.setEnabled(!allowing(JobAction.CANCEL, JobAction.DEALLOCATE).isEmpty());
    forget.setEnabled(!allowing(JobAction.FORGET).isEmpty());
  }

  void showConsole() {
    jobs.stream().findFirst().ifPresent(JobConsoles::show);
  }

  private List<Job> allowing(String... actions) {
    return jobs.stream().filter(job -> Stream.of(actions).anyMatch(job.actions::contains)).toList();
  }

  private <P> void control(String action, String doing, Method<P, Job> method, BiConsumer<P, String> setId) {
    for (Job job : allowing(action)) {
      Service.get().run(doing + " " + Words.name(job), method, p -> setId.accept(p, job.id));
    }
  }

  private void cancel() {
    List<Job> live = allowing(JobAction.CANCEL, JobAction.DEALLOCATE);
    boolean holdsOthers = live.stream().anyMatch(job -> job.allocation != null || !job.tasks.isEmpty());
    String detail = holdsOthers ? "All of an array's tasks end, and so do the jobs in an allocation." : null;
    ifConfirmed("Cancel", live, detail,
        job -> Service.get().run("Cancelling " + Words.name(job), Protocol.JOB_CANCEL, p -> p.id = job.id));
  }

  private void forget() {
    String detail = "A job's record and its own folder are deleted, with any output and profile there.";
    ifConfirmed("Forget", allowing(JobAction.FORGET), detail,
        job -> Service.get().run("Forgetting " + Words.name(job), Protocol.JOB_FORGET, p -> p.id = job.id)
            .thenAccept(forgotten -> Ui.showWarnings(
                forgotten.warnings.stream().filter(warning -> !job.warnings.contains(warning)).toList())));
  }

  private static void ifConfirmed(String verb, List<Job> chosen, String detail, Consumer<Job> act) {
    String names = chosen.stream().limit(MAX_NAMED).map(Words::title).collect(Collectors.joining("\n"))
        + (chosen.size() > MAX_NAMED ? "\n…" : "");
    boolean one = chosen.size() == 1;
    String question = verb + (one ? " this job?" : " these " + chosen.size() + " jobs?");
    if (Widgets.confirm(question, Words.join("\n\n", names, detail), verb + (one ? " the Job" : " the Jobs"))) {
      chosen.forEach(act);
    }
  }
}
