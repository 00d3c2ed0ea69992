package slipway.eclipse;

import org.eclipse.swt.widgets.Widget;

/** A listener's registration with the service. */
public interface Subscription {
  /** Removes the listener. Called on the UI thread, it also drops the events that are still queued for that thread. */
  void close();

  /** Removes the listener when a widget is disposed. */
  default void closeWith(Widget widget) {
    widget.addDisposeListener(event -> close());
  }
}
