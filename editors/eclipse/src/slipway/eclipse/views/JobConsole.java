package slipway.eclipse.views;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.eclipse.ui.console.IOConsoleOutputStream;
import org.eclipse.ui.console.MessageConsole;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Job;
import slipway.eclipse.Protocol.OutputKind;
import slipway.eclipse.Service;
import slipway.eclipse.ServiceException;
import slipway.eclipse.Subscription;

/** One job's build output, standard output and standard error. Its name has the job's state. */
public final class JobConsole extends MessageConsole {
  /** How much is shown of a stream that exists already, and how many characters the console keeps. */
  private static final long TAIL_BYTES = 1 << 20;
  private static final int KEPT = 2 << 20;

  /** What its toolbar offers. */
  final JobActions actions = new JobActions();

  private final IOConsoleOutputStream plain = newOutputStream();
  private final IOConsoleOutputStream errors = newOutputStream();
  private final IOConsoleOutputStream notes = newOutputStream();
  private final Set<String> warned = new HashSet<>();
  private final Subscription restarts;
  private Job job;
  private CompletableFuture<Job> following;
  private boolean complete;
  private volatile boolean inLine;

  JobConsole(Job job) {
    super(job.id, null, Widgets.icon("console"), StandardCharsets.UTF_8.name(), true);
    this.job = job;
    errors.setColor(Colors.RED);
    notes.setColor(Colors.BLUE);
    setWaterMarks(KEPT, 2 * KEPT);
    restarts = Service.get().onRestart(() -> {
      following.cancel(true);
      follow();
    });
    update();
  }

  Job job() {
    return job;
  }

  /** Takes over what is known of the job now. What a forgotten job has written stays in sight. */
  void update() {
    Job known = Jobs.ALL.get(job.id);
    actions.select(known == null ? List.of() : List.of(known));
    if (known == null) {
      Service.markStale(job);
    } else {
      job = known;
    }
    setName(Widgets.literal(Words.title(job)).replaceAll("\\R", " "));
    if (following != null) {
      job.warnings.stream().filter(warned::add).forEach(warning -> note("warning: " + warning));
    }
  }

  /** Shows the output from its start, unless that is under way or complete. */
  void follow() {
    if (complete || following != null && !following.isDone()) {
      return;
    }
    if (following != null) {
      clearConsole();
      warned.clear();
      inLine = false;
    }
    String followId = UUID.randomUUID().toString();
    Set<String> begun = new HashSet<>();
    Set<Long> tasks = new HashSet<>();
    // A console that lags holds back the thread that writes to it, and so the service.
    Subscription pages = Service.get().onReader(Protocol.JOB_OUTPUTTED, page -> {
      if (followId.equals(page.followId)) {
        if (page.task != null && tasks.add(page.task)) {
          note("task " + page.task);
        }
        show(page, begun.add(page.stream + " " + page.path));
      }
    });
    following = Service.get().call(Protocol.JOB_FOLLOW, p -> {
      p.id = job.id;
      p.followId = followId;
      p.offsets = Map.of(OutputKind.BUILD, -TAIL_BYTES, OutputKind.STDOUT, -TAIL_BYTES, OutputKind.STDERR, -TAIL_BYTES);
    });
    following.whenComplete((ended, failure) -> {
      pages.close();
      if (failure == null) {
        conclude(ended);
      } else if (failure instanceof ServiceException refusal) {
        note(refusal.getMessage());
      }
    });
    update();
  }

  private void show(Protocol.FollowedPage page, boolean isFirst) {
    if (isFirst && page.offset > 0) {
      note("the first " + Words.count(page.offset, "byte") + " of " + page.path + " are left out");
    }
    write(page.stream.equals(OutputKind.STDERR) ? errors : plain, page.text);
    if (page.error != null) {
      note(page.error);
    }
  }

  private void conclude(Job ended) {
    // A lost job may yet turn up, and so may one whose submission was interrupted.
    complete = ended.final_ && !ended.state.equals(Protocol.JobState.LOST);
    Jobs.ALL.update(ended);
    note(Words.join("\n", ended.summary, ended.explanation, ended.check == null ? null : ended.check.summary));
  }

  void note(String text) {
    write(notes, (inLine ? "\n[" : "[") + text + "]\n");
  }

  private void write(IOConsoleOutputStream stream, String text) {
    if (text.isEmpty()) {
      return;
    }
    inLine = !text.endsWith("\n");
    try {
      stream.write(text);
    } catch (IOException expected) {
      // The user has closed the console.
    }
  }

  @Override
  protected void dispose() {
    restarts.close();
    following.cancel(true);
    super.dispose();
  }
}
