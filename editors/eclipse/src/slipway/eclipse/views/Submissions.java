package slipway.eclipse.views;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.IProgressMonitor;
import org.eclipse.core.runtime.IStatus;
import org.eclipse.core.runtime.OperationCanceledException;
import org.eclipse.core.runtime.ProgressMonitorWrapper;
import org.eclipse.core.runtime.jobs.Job;
import org.eclipse.ui.PlatformUI;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Remedy;
import slipway.eclipse.Question;
import slipway.eclipse.Service;
import slipway.eclipse.ServiceException;
import slipway.eclipse.Ui;

/** Submits jobs: once for a double click, with a console for each, and with the user's way past a conflict. */
public final class Submissions {
  /** The longest that the two clicks of a double click are apart, by the defaults of desktops. */
  public static final Duration DOUBLE_CLICK = Duration.ofMillis(500);

  private static final String ISOLATE = "isolate";
  private static final String OVERWRITE = "overwrite";
  private static final Map<String, String> REMEDIES = Map.of(ISOLATE, "Run in a Copy", OVERWRITE, "Overwrite");

  private static final Map<Object, Instant> JUST_BEGUN = new HashMap<>();
  private static final List<Object> UNDER_WAY = Collections.synchronizedList(new ArrayList<>());

  /** Makes the request for a job of an id. The remedy is null at the first try. */
  public interface Request {
    Protocol.Job send(String id, Remedy remedy, IProgressMonitor monitor) throws CoreException;
  }

  private Submissions() {}

  /**
   * Waits for a submission, off the UI thread. It is cancelled if one with the same key has just begun. If one is still
   * under way, as during a login or a build, the user is asked.
   */
  public static Protocol.Job once(Object key, String name, Request request, IProgressMonitor monitor)
      throws CoreException {
    if (isSecondClick(key)) {
      throw new OperationCanceledException();
    }
    if (UNDER_WAY.contains(key)) {
      Question.ask("Submit " + name, name + " is still being submitted.", List.of("Submit Another"));
    }
    UNDER_WAY.add(key);
    try {
      return submit(name, request, null, monitor);
    } finally {
      UNDER_WAY.remove(key);
    }
  }

  private static synchronized boolean isSecondClick(Object key) {
    Instant now = Instant.now();
    JUST_BEGUN.values().removeIf(begun -> Duration.between(begun, now).abs().compareTo(DOUBLE_CLICK) > 0);
    return JUST_BEGUN.putIfAbsent(key, now) != null;
  }

  private static Protocol.Job submit(String name, Request request, Remedy remedy, IProgressMonitor monitor)
      throws CoreException {
    String id = UUID.randomUUID().toString().substring(0, 8);
    JobConsoles.open(id);
    try {
      return request.send(id, remedy, withNotes(monitor, id));
    } catch (OperationCanceledException cancelled) {
      cancel(id);
      throw cancelled;
    } catch (ServiceException failure) {
      if (failure.data() == null || failure.data().conflict == null) {
        throw failure;
      }
      List<Remedy> remedies = failure.data().conflict.remedies;
      List<String> labels = remedies.stream().map(each -> REMEDIES.getOrDefault(each.name, each.name)).toList();
      int answer = Question.ask(name + " was not submitted", failure.getMessage(), labels);
      return submit(name, request, remedies.get(answer), monitor);
    }
  }

  /** Says in a job's console what its submission waits for, since the Progress view is seldom in sight. */
  private static IProgressMonitor withNotes(IProgressMonitor monitor, String id) {
    return new ProgressMonitorWrapper(monitor) {
      @Override
      public void setBlocked(IStatus reason) {
        super.setBlocked(reason);
        JobConsoles.note(id, reason.getMessage());
      }
    };
  }

  /** Cancels a job that may have ended, or never have been recorded, so a failure is no news. */
  public static void cancel(String id) {
    Service.get().call(Protocol.JOB_CANCEL, p -> p.id = id);
  }

  /** Submits a job's launch again, from the UI thread. With tasks, it is only those of an array. */
  static void rerun(Protocol.Job earlier, String tasks) {
    if (!PlatformUI.getWorkbench().saveAllEditors(true)) {
      return;
    }
    String name = Words.name(earlier);
    Request request = (id, remedy, progress) -> Service.get().await(Protocol.JOB_RERUN, p -> {
      p.id = earlier.id;
      p.newId = id;
      p.tasks = tasks;
      if (remedy != null && remedy.name.equals(ISOLATE)) {
        p.isolate = true;
      } else if (remedy != null && remedy.name.equals(OVERWRITE)) {
        p.overwrite = true;
      }
    }, progress);
    Job.create("Submitting " + name + " again", monitor -> {
      monitor.beginTask("", IProgressMonitor.UNKNOWN);
      try {
        once(earlier.id, name, request, monitor);
      } catch (CoreException failure) {
        Ui.showError(failure);
      }
    }).schedule();
  }
}
