package slipway.eclipse.views;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

  /** The jobs that this workbench launches, until they are on record, with the notes for their consoles. */
  private static final Map<String, List<String>> EXPECTED = new HashMap<>();
  /** The same jobs from then on, until they have ended. */
  private static final Set<String> LAUNCHED = new HashSet<>();

  private JobConsoles() {}

  /**
   * Shows a job's console once the job is on record, and its profile if it ends with one. Any thread may call this,
   * and should do so before job/submit, for the build's output.
   */
  public static void open(String id) {
    Ui.later(() -> {
      EXPECTED.put(id, new ArrayList<>());
      if (Jobs.ALL.get(id) != null) {
        hear(Jobs.ALL.get(id));
      }
    });
  }

  /** Adds a note to the console that {@link #open} has been asked for. Any thread may call this. */
  static void note(String id, String text) {
    Ui.later(() -> {
      if (EXPECTED.containsKey(id)) {
        EXPECTED.get(id).add(text);
      } else {
        find(id).ifPresent(console -> console.note(text));
      }
    });
  }

  static void start() {
    Jobs.ALL.onNews(JobConsoles::hear);
    Jobs.ALL.onChange(() -> all().forEach(JobConsole::update));
  }

  private static void hear(Job job) {
    List<String> notes = EXPECTED.remove(job.id);
    if (notes != null) {
      LAUNCHED.add(job.id);
      notes.forEach(show(job)::note);
    }
    if (job.final_ && LAUNCHED.remove(job.id) && job.state.equals(Protocol.JobState.COMPLETED)
        && job.actions.contains(Protocol.JobAction.PROFILE) && job.tasks.isEmpty()) {
      ProfileView.open(job);
    }
  }

  static JobConsole show(Job job) {
    JobConsole console = find(job.id).orElse(null);
    if (console == null) {
      List<JobConsole> ended = all().stream().filter(open -> open.job().final_).toList();
      ended.stream().limit(Math.max(0, ended.size() - MAX_ENDED)).forEach(JobConsoles::close);
      console = new JobConsole(job);
      manager().addConsoles(new IConsole[] {console});
    }
    console.follow();
    console.activate();
    return console;
  }

  static void close(JobConsole console) {
    manager().removeConsoles(new IConsole[] {console});
  }

  private static Optional<JobConsole> find(String id) {
    return all().stream().filter(console -> console.job().id.equals(id)).findAny();
  }

  /** Returns the consoles, the oldest first. */
  private static List<JobConsole> all() {
    return Stream.of(manager().getConsoles()).filter(JobConsole.class::isInstance).map(JobConsole.class::cast).toList();
  }

  private static IConsoleManager manager() {
    return ConsolePlugin.getDefault().getConsoleManager();
  }
}
