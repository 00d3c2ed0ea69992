package slipway.eclipse.views;

import java.util.function.Consumer;
import org.eclipse.core.runtime.ListenerList;
import org.eclipse.core.runtime.SafeRunner;
import slipway.eclipse.Subscription;

/** Tells listeners of a value, on the UI thread. */
final class Signal<T> {
  private final ListenerList<Consumer<T>> listeners = new ListenerList<>(ListenerList.IDENTITY);

  Subscription listen(Consumer<T> listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  void send(T value) {
    listeners.forEach(listener -> SafeRunner.run(() -> listener.accept(value)));
  }
}
