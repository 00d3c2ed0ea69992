package slipway.eclipse;

import com.google.gson.JsonElement;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.eclipse.core.runtime.SafeRunner;

/** Who listens to which notification, and on which thread. */
final class Listeners {
  private final List<Listener<?>> all = new CopyOnWriteArrayList<>();

  <P> Subscription add(Notification<P> notification, Consumer<P> action, Executor thread) {
    Listener<P> listener = new Listener<>(notification, action, thread);
    all.add(listener);
    return listener;
  }

  void notify(String method, JsonElement params) {
    for (Listener<?> listener : all) {
      if (listener.notification.name().equals(method)) {
        listener.deliver(params);
      }
    }
  }

  private final class Listener<P> implements Subscription {
    private final Notification<P> notification;
    private final Consumer<P> action;
    private final Executor thread;
    private volatile boolean closed;

    Listener(Notification<P> notification, Consumer<P> action, Executor thread) {
      this.notification = notification;
      this.action = action;
      this.thread = thread;
    }

    /** Each listener gets its own copy, and one that fails is logged and keeps nothing from the others. */
    void deliver(JsonElement json) {
      P params = Service.JSON.fromJson(json, notification.params());
      thread.execute(() -> {
        if (!closed) {
          SafeRunner.run(() -> action.accept(params));
        }
      });
    }

    @Override
    public void close() {
      closed = true;
      all.remove(this);
    }
  }
}
