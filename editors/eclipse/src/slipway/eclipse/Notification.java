package slipway.eclipse;

/** A notification that the service sends: its name, and the type of its params. */
public record Notification<P>(String name, Class<P> params) {}
