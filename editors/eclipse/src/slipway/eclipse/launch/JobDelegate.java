package slipway.eclipse.launch;

import com.google.gson.JsonObject;
import java.util.List;
import org.eclipse.core.resources.IProject;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.IProgressMonitor;
import org.eclipse.core.runtime.OperationCanceledException;
import org.eclipse.core.runtime.Status;
import org.eclipse.debug.core.ILaunch;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchManager;
import org.eclipse.debug.core.model.LaunchConfigurationDelegate;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.Ui;
import slipway.eclipse.views.Submissions;

/** Submits a saved launch, and in the debug mode hands its job to a debugger. */
public final class JobDelegate extends LaunchConfigurationDelegate {
  /** Eclipse offers to save the editors of these projects first. */
  @Override
  protected IProject[] getBuildOrder(ILaunchConfiguration configuration, String mode) throws CoreException {
    return new IProject[] {SavedLaunch.of(configuration).openProject()};
  }

  /** The launch's own build runs on the cluster. */
  @Override
  public boolean buildForLaunch(ILaunchConfiguration configuration, String mode, IProgressMonitor monitor) {
    return false;
  }

  @Override
  public boolean preLaunchCheck(ILaunchConfiguration configuration, String mode, IProgressMonitor monitor)
      throws CoreException {
    return super.preLaunchCheck(configuration, mode, monitor)
        && ProjectFiles.INSTANCE.awaitWritten(configuration).handle((done, failure) -> failure == null).join();
  }

  @Override
  public void launch(ILaunchConfiguration configuration, String mode, ILaunch launch, IProgressMonitor monitor) {
    try {
      start(configuration, mode, launch, monitor);
    } catch (CoreException | OperationCanceledException failure) {
      // A refusal is no fault for Eclipse's log. Eclipse takes a launch that is cancelled off its list.
      Ui.showError(failure);
      monitor.setCanceled(true);
    }
  }

  private static void start(ILaunchConfiguration configuration, String mode, ILaunch launch, IProgressMonitor monitor)
      throws CoreException {
    SavedLaunch saved = SavedLaunch.of(configuration);
    if (saved.isNew()) {
      throw new CoreException(Status.error(configuration.getName() + " has no program yet."));
    }
    Debugger debugger = mode.equals(ILaunchManager.DEBUG_MODE) ? debuggerOf(saved, monitor) : null;
    Protocol.Job job = submit(saved, mode, monitor);
    JobProcess.add(launch, job);
    if (debugger != null && !job.final_) {
      debug(debugger, job, configuration, monitor);
    }
  }

  private static Debugger debuggerOf(SavedLaunch saved, IProgressMonitor monitor) throws CoreException {
    var request = Form.request(Form.stateOf(saved, null), saved.directory(), ILaunchManager.DEBUG_MODE);
    Debugger debugger = Debugger.of(Service.get().await(Protocol.LAUNCH_FORM, request, monitor).debugMode);
    if (debugger != null) {
      debugger.requireInstalled();
    }
    return debugger;
  }

  private static Protocol.Job submit(SavedLaunch saved, String mode, IProgressMonitor monitor) throws CoreException {
    String directory = saved.directory();
    Submissions.Request request = (id, remedy, progress) -> Service.get().await(Protocol.JOB_SUBMIT, p -> {
      p.id = id;
      p.directory = directory;
      p.saved = saved.name();
      p.mode = mode;
      if (remedy != null) {
        p.launch = new JsonObject();
        p.launch.add("sync", remedy.sync);
      }
    }, progress);
    return Submissions.once(List.of(saved, mode), saved.name(), request, monitor);
  }

  /** Without its debugger, the job would hold its nodes for nothing. */
  private static void debug(Debugger debugger, Protocol.Job job, ILaunchConfiguration configuration,
      IProgressMonitor monitor) throws CoreException {
    boolean isTakenOver = false;
    try {
      debugger.takeOver(job, configuration, monitor);
      isTakenOver = !monitor.isCanceled();
    } catch (CoreException failure) {
      if (monitor.isCanceled() || isCancelled(job.id)) {
        throw new OperationCanceledException();
      }
      throw new CoreException(Status.error("Job " + job.id + " cannot be debugged: " + reasonOf(failure)));
    } finally {
      if (!isTakenOver) {
        Submissions.cancel(job.id);
      }
    }
  }

  private static boolean isCancelled(String id) throws CoreException {
    return Service.get().await(Protocol.JOB_GET, p -> p.id = id, null).state.equals(Protocol.JobState.CANCELLED);
  }

  /** LSP4E says "Unexpected exception", and has the adapter's words in the innermost cause. */
  private static String reasonOf(Throwable failure) {
    return failure.getCause() == null ? failure.getMessage() : reasonOf(failure.getCause());
  }
}
