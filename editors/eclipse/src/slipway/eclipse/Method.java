package slipway.eclipse;

import java.util.function.Supplier;

/** A method of the service: its name, how to make its params, and the type of its result. */
public record Method<P, R>(String name, Supplier<P> params, Class<R> result) {}
