package slipway.eclipse.views;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.ui.console.ConsolePlugin;
import org.eclipse.ui.console.IConsole;
import org.eclipse.ui.console.IConsoleManager;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Job;
import slipway.eclipse.Ui;

/** Opens and closes the jobs' consoles. */
public final class JobConsoles {
  private static final int MAX_ENDED = 10;

  /** The jobs that this workbench launches, until they are on record, and then until they have ended. */
  private static final Set<String> EXPECTED = new HashSet<>();
  private static final Set<String> LAUNCHED = new HashSet<>();

  private JobConsoles() {}

  /**
   * Shows a job's console once the job is on record, and its profile if it ends with one. Any thread may call this,
   * and should do so before job/submit, for the build's output.
   */
  public static void open(String id) {
    Ui.later(() -> {
      EXPECTED.add(id);
      if (Jobs.ALL.get(id) != null) {
        hear(Jobs.ALL.get(id));
      }
    });
  }

  static void start() {
    Jobs.ALL.onNews(JobConsoles::hear);
    Jobs.ALL.onChange(() -> all().forEach(JobConsole::update));
  }

  private static void hear(Job job) {
    if (EXPECTED.remove(job.id)) {
      LAUNCHED.add(job.id);
      show(job);
    }
    if (job.final_ && LAUNCHED.remove(job.id) && job.state.equals(Protocol.JobState.COMPLETED)
        && job.actions.contains(Protocol.JobAction.PROFILE) && job.tasks.isEmpty()) {
      ProfileView.open(job);
    }
  }

  static void show(Job job) {
    JobConsole console = all().stream().filter(open -> open.job().id.equals(job.id)).findAny().orElse(null);
    if (console == null) {
      List<JobConsole> ended = all().stream().filter(open -> open.job().final_).toList();
      ended.stream().limit(Math.max(0, ended.size() - MAX_ENDED)).forEach(JobConsoles::close);
      console = new JobConsole(job);
      manager().addConsoles(new IConsole[] {console});
    }
    console.follow();
    console.activate();
  }

  static void close(JobConsole console) {
    manager().removeConsoles(new IConsole[] {console});
  }

  /** Returns the consoles, the oldest first. */
  private static List<JobConsole> all() {
    return Stream.of(manager().getConsoles()).filter(JobConsole.class::isInstance).map(JobConsole.class::cast).toList();
  }

  private static IConsoleManager manager() {
    return ConsolePlugin.getDefault().getConsoleManager();
  }
}
