package slipway.eclipse;

import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.Status;

/** A request that has failed. Its message is written for the user. */
public final class ServiceException extends CoreException {
  private static final long serialVersionUID = 1L;

  private final transient Protocol.ErrorData data;

  ServiceException(String message, Protocol.ErrorData data) {
    super(Status.error(message));
    this.data = data;
  }

  /** Returns what the service has said about the error, or null if the service did not answer. */
  public Protocol.ErrorData data() {
    return data;
  }
}
