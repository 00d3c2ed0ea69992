package slipway.eclipse.views;

import java.util.concurrent.CompletableFuture;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Widget;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.SystemUpdate;
import slipway.eclipse.Service;
import slipway.eclipse.ServiceException;

/** Keeps one cluster's queues, nodes and jobs up to date, at the cost of queries to its scheduler. */
final class Watch {
  /** Views in several windows may watch a cluster, for which the service has only one watch. */
  private static final Signal<String> ENDED = new Signal<>();

  private final Runnable onChange;
  /** The cluster that is watched, or null. */
  private String name;
  private CompletableFuture<SystemUpdate> request = new CompletableFuture<>();
  private SystemUpdate latest = new SystemUpdate();
  private String problem;

  Watch(Widget owner, Runnable onChange) {
    this.onChange = onChange;
    Service.get().on(Protocol.MANAGER_UPDATED, update -> {
      if (update.name.equals(name)) {
        take(update);
      }
    }).closeWith(owner);
    Service.get().onRestart(this::stop).closeWith(owner);
    ENDED.listen(ended -> {
      if (ended.equals(name)) {
        renew();
      }
    }).closeWith(owner);
    owner.addListener(SWT.Dispose, event -> stop());
  }

  /** Returns the last that is known of a cluster, which may be nothing. */
  SystemUpdate of(String cluster) {
    return latest.name != null && latest.name.equals(cluster) ? latest : new SystemUpdate();
  }

  /** Returns why the watch is not up to date, or null. */
  String problem() {
    return problem;
  }

  boolean isOf(String cluster) {
    return name != null && name.equals(cluster);
  }

  void start(String cluster) {
    if (!isOf(cluster)) {
      stop();
      name = cluster;
      problem = "Asking the scheduler…";
      renew();
    }
  }

  /** Asks now, rather than at the next poll. */
  void renew() {
    if (name == null) {
      return;
    }
    request.cancel(true);
    request = Service.get().call(Protocol.MANAGER_WATCH, p -> {
      p.name = name;
      p.whole = true;
    });
    request.whenComplete((update, failure) -> {
      if (failure == null) {
        take(update);
      } else if (failure instanceof ServiceException refusal) {
        problem = refusal.getMessage();
        onChange.run();
      }
    });
  }

  void stop() {
    String ended = name;
    if (ended != null) {
      name = null;
      request.cancel(true);
      Service.get().call(Protocol.MANAGER_UNWATCH, p -> p.name = ended).thenRun(() -> ENDED.send(ended));
    }
  }

  private void take(SystemUpdate update) {
    latest = update;
    problem = update.stale ? Words.join(" ", "This is the last that is known.", update.error) : null;
    onChange.run();
  }
}
