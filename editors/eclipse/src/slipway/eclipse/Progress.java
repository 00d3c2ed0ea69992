package slipway.eclipse;

import com.google.gson.JsonObject;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.eclipse.core.runtime.IProgressMonitor;
import org.eclipse.core.runtime.Status;

/** Shows the $/progress of one request in a progress monitor. */
final class Progress {
  /** A monitor tells nobody that it is cancelled, so it is asked this often. */
  private static final long POLL_MILLIS = 100;

  private final String token = UUID.randomUUID().toString();
  private final AtomicReference<Protocol.ProgressValue> unshown = new AtomicReference<>();
  private final Subscription reports;

  Progress(Listeners listeners) {
    reports = listeners.add(Protocol.PROGRESS, report -> {
      if (token.equals(report.token.getAsString())) {
        unshown.set(report.value);
      }
    }, Runnable::run);
  }

  JsonObject addToken(JsonObject params) {
    params.addProperty("workDoneToken", token);
    return params;
  }

  /** Blocks until the reply has come, and returns false if the monitor is cancelled first. */
  boolean showUntil(CompletableFuture<?> reply, IProgressMonitor monitor) {
    CountDownLatch done = new CountDownLatch(1);
    reply.whenComplete((result, failure) -> done.countDown());
    try {
      while (!done.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        if (monitor.isCanceled()) {
          return false;
        }
        Protocol.ProgressValue report = unshown.getAndSet(null);
        if (report != null) {
          show(report, monitor);
        }
      }
      return true;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return false;
    } finally {
      reports.close();
      monitor.clearBlocked();
    }
  }

  private static void show(Protocol.ProgressValue report, IProgressMonitor monitor) {
    monitor.subTask(report.message);
    if (report.blocked) {
      monitor.setBlocked(Status.info(report.message));
    } else {
      monitor.clearBlocked();
    }
  }
}
