package slipway.eclipse.launch;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.core.runtime.PlatformObject;
import org.eclipse.core.runtime.Status;
import org.eclipse.debug.core.DebugEvent;
import org.eclipse.debug.core.DebugException;
import org.eclipse.debug.core.DebugPlugin;
import org.eclipse.debug.core.ILaunch;
import org.eclipse.debug.core.model.IProcess;
import org.eclipse.debug.core.model.IStreamsProxy;
import org.eclipse.ui.PlatformUI;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.Subscription;
import slipway.eclipse.Ui;

/** A job as the process of a launch. It has no streams, since the job has a console of its own. */
final class JobProcess extends PlatformObject implements IProcess {
  private final ILaunch launch;
  private final Map<String, String> attributes = Collections.synchronizedMap(new HashMap<>());
  private List<Subscription> subscriptions;
  private volatile Protocol.Job job;
  private volatile boolean isTerminated;

  private JobProcess(ILaunch launch, Protocol.Job job) {
    this.launch = launch;
    this.job = job;
  }

  static void add(ILaunch launch, Protocol.Job job) {
    JobProcess process = new JobProcess(launch, job);
    launch.addProcess(process);
    process.fire(DebugEvent.CREATE);
    Ui.later(process::follow);
  }

  private void follow() {
    Service service = Service.get();
    subscriptions = List.of(
        service.on(Protocol.JOB_CHANGED, this::update),
        service.on(Protocol.JOB_FORGOTTEN, forgotten -> {
          if (forgotten.id.equals(job.id)) {
            Service.markStale(job);
            end();
          }
        }),
        service.onLoss(reason -> {
          Service.markStale(job);
          fire(DebugEvent.CHANGE);
        }),
        service.onRestart(this::ask));
    ask();
  }

  private void ask() {
    Service.get().call(Protocol.JOB_GET, p -> p.id = job.id).thenAccept(this::update);
  }

  private void update(Protocol.Job now) {
    if (!now.id.equals(job.id) || now.revision < job.revision || isTerminated) {
      return;
    }
    job = now;
    if (now.final_) {
      end();
    } else {
      fire(DebugEvent.CHANGE);
    }
  }

  private void end() {
    subscriptions.forEach(Subscription::close);
    isTerminated = true;
    fire(DebugEvent.TERMINATE);
  }

  private void fire(int kind) {
    DebugPlugin.getDefault().fireDebugEventSet(new DebugEvent[] {new DebugEvent(this, kind)});
  }

  /** When it closes, Eclipse terminates every launch that lets it. A job must go on. */
  @Override
  public boolean canTerminate() {
    return !isTerminated && PlatformUI.isWorkbenchRunning() && !PlatformUI.getWorkbench().isClosing();
  }

  @Override
  public void terminate() {
    if (canTerminate()) {
      Service.get().run("Cancelling job " + job.id, Protocol.JOB_CANCEL, p -> p.id = job.id);
    }
  }

  @Override
  public boolean isTerminated() {
    return isTerminated;
  }

  @Override
  public String getLabel() {
    return "job " + job.id + " on " + job.manager + ": " + job.summary;
  }

  @Override
  public int getExitValue() throws DebugException {
    if (job.exitStatus == null) {
      throw new DebugException(Status.error("Job " + job.id + " has not ended."));
    }
    return job.exitStatus.intValue();
  }

  @Override
  public ILaunch getLaunch() {
    return launch;
  }

  @Override
  public IStreamsProxy getStreamsProxy() {
    return null;
  }

  @Override
  public void setAttribute(String key, String value) {
    attributes.put(key, value);
  }

  @Override
  public String getAttribute(String key) {
    return attributes.get(key);
  }

  @Override
  public <T> T getAdapter(Class<T> adapter) {
    return adapter == ILaunch.class ? adapter.cast(launch) : super.getAdapter(adapter);
  }
}
