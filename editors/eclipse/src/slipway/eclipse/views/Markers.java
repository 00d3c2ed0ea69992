package slipway.eclipse.views;

import java.io.File;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.eclipse.core.resources.IMarker;
import org.eclipse.core.resources.IResource;
import org.eclipse.core.resources.IWorkspaceRoot;
import org.eclipse.core.resources.ResourcesPlugin;
import org.eclipse.core.resources.WorkspaceJob;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.IProgressMonitor;
import org.eclipse.core.runtime.IStatus;
import org.eclipse.core.runtime.Status;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.CheckState;
import slipway.eclipse.Protocol.Job;
import slipway.eclipse.Protocol.JobMessage;
import slipway.eclipse.Protocol.Severity;
import slipway.eclipse.Service;

/** Marks what the compilers said in each project's latest build, and what each checker found in its latest run. */
final class Markers extends WorkspaceJob {
  private static final String TYPE = "slipway.eclipse.problem";
  private static final String BUILD = "build";
  /** Eclipse refuses an attribute of 64 KiB. */
  private static final int MAX_MESSAGE = 10_000;

  /** A project's build, or one checker there. A clean run of one leaves the markers of the others. */
  private record Source(String origin, String tool) {}

  private record Problem(String file, Long line, String severity, String message) {}

  private record Replacement(Source source, List<Problem> problems) {}

  private final Map<Source, Job> latest = new HashMap<>();
  private final Map<Source, List<Problem>> marked = new HashMap<>();
  /** The jobs whose reports the service is reading, or could not read. */
  private final Set<String> asked = new HashSet<>();
  /** The only field that the workspace's thread uses. */
  private final Queue<Replacement> pending = new ConcurrentLinkedQueue<>();

  Markers() {
    super("Marking Slipway's problems");
    setSystem(true);
  }

  void start() {
    Jobs.ALL.onNews(this::hear);
    Clusters.ALL.onChange(() -> latest.values().forEach(this::askForReports));
  }

  private void hear(Job job) {
    List<Problem> compiled = problemsOf(job, false).toList();
    // A build has that reason while it runs, which clears the earlier one's markers.
    if (BUILD.equals(job.reason) || !compiled.isEmpty()) {
      replace(new Source(job.origin, BUILD), job, compiled);
    }
    if (job.check != null && job.final_) {
      replace(new Source(job.origin, job.check.tool), job, Stream.concat(problemsOf(job, true), notesOf(job)).toList());
      askForReports(job);
    }
  }

  /** Says what was not checked. Without that, an empty list would pass for a clean run. */
  private static Stream<Problem> notesOf(Job job) {
    boolean isUnread = job.check.state.equals(CheckState.PENDING);
    String severity = isUnread || job.check.state.equals(CheckState.INCOMPLETE) ? Severity.WARNING : Severity.NOTE;
    List<String> notes =
        isUnread && job.check.notes.isEmpty() ? List.of("its reports are not read yet") : job.check.notes;
    return notes.stream().map(note -> new Problem("", null, severity, Words.name(job) + ": " + note));
  }

  /** Waits for a login, since the user has not asked for one. */
  private void askForReports(Job job) {
    boolean isDue = job.final_ && job.check != null && job.check.state.equals(CheckState.PENDING);
    if (isDue && Clusters.ALL.isAtHand(job.manager) && asked.add(job.id)) {
      Service.get().call(Protocol.JOB_GET, p -> p.id = job.id).thenAccept(Jobs.ALL::update)
          .whenComplete((nothing, failure) -> asked.remove(job.id));
    }
  }

  private void replace(Source source, Job job, List<Problem> problems) {
    if (Instant.parse(job.submitted).isBefore(Instant.parse(latest.getOrDefault(source, job).submitted))) {
      return;
    }
    latest.put(source, job);
    if (!problems.equals(marked.put(source, problems))) {
      pending.add(new Replacement(source, problems));
      schedule();
    }
  }

  private static Stream<Problem> problemsOf(Job job, boolean findings) {
    return job.messages.stream().filter(message -> findings == (message.ranks != null)).flatMap(Markers::problemsOf);
  }

  /** Gives a finding's earlier events, such as where its memory was freed, a note at their own lines. */
  private static Stream<Problem> problemsOf(JobMessage message) {
    String text = message.message;
    if (message.ranks != null) {
      text += (message.ranks.matches("\\d+") ? " (rank " : " (ranks ") + message.ranks + ")";
    }
    Stream<Problem> events = message.related.stream().flatMap(event -> event.stack.stream()
        .filter(frame -> frame.file != null).limit(1)
        .map(frame -> new Problem(frame.file, frame.line, Severity.NOTE, event.message + " here: " + message.message)));
    return Stream.concat(Stream.of(new Problem(message.file, message.line, message.severity, text)), events);
  }

  @Override
  public IStatus runInWorkspace(IProgressMonitor monitor) throws CoreException {
    IWorkspaceRoot root = ResourcesPlugin.getWorkspace().getRoot();
    for (Replacement next = pending.poll(); next != null; next = pending.poll()) {
      for (IMarker old : root.findMarkers(TYPE, false, IResource.DEPTH_INFINITE)) {
        if (next.source.toString().equals(old.getAttribute(IMarker.SOURCE_ID, ""))) {
          old.delete();
        }
      }
      for (Problem problem : next.problems) {
        mark(root, next.source, problem);
      }
    }
    return Status.OK_STATUS;
  }

  /** Marks the project for a problem in no file of the workspace, and nothing for a job from outside the workspace. */
  private static void mark(IWorkspaceRoot root, Source source, Problem problem) throws CoreException {
    Map<String, Object> attributes = new HashMap<>();
    attributes.put(IMarker.SOURCE_ID, source.toString());
    attributes.put(IMarker.MESSAGE, problem.message.substring(0, Math.min(problem.message.length(), MAX_MESSAGE)));
    attributes.put(IMarker.SEVERITY, switch (Objects.requireNonNullElse(problem.severity, "")) {
      case Severity.WARNING -> IMarker.SEVERITY_WARNING;
      case Severity.NOTE -> IMarker.SEVERITY_INFO;
      default -> IMarker.SEVERITY_ERROR;
    });
    IResource resource = Sources.inWorkspace(problem.file);
    if (resource == null) {
      attributes.put(IMarker.LOCATION, problem.file.isEmpty() ? source.tool : Words.place(problem.file, problem.line));
      resource = source.origin == null ? null
          : Stream.of(root.findContainersForLocationURI(new File(source.origin).toURI()))
              .filter(IResource::isAccessible).findFirst().orElse(null);
    } else if (problem.line != null) {
      attributes.put(IMarker.LINE_NUMBER, problem.line.intValue());
    }
    if (resource != null) {
      resource.createMarker(TYPE, attributes);
    }
  }
}
