package slipway.eclipse;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.eclipse.core.runtime.IProgressMonitor;
import org.eclipse.core.runtime.OperationCanceledException;
import org.eclipse.core.runtime.Status;
import org.eclipse.core.runtime.jobs.Job;
import org.eclipse.lsp4j.jsonrpc.ResponseErrorException;

/**
 * The typed client of {@code slipway serve}. The first request starts the process, and one that dies is replaced.
 * Each request takes a function that fills in its params: {@code call(Protocol.JOB_GET, p -> p.id = id)}.
 */
public final class Service {
  static final Gson JSON = new Gson();

  /** A service that dies this often in a row, each time within a minute, is left until the next request. */
  private static final int MAX_CRASHES = 5;
  private static final Duration STABLE = Duration.ofMinutes(1);

  /** Not of the protocol: the plug-in's own news of a process that has gone, and of a new one. */
  private static final Notification<String> LOST = new Notification<>("lost", String.class);
  private static final Notification<JsonObject> RESTARTED = new Notification<>("restarted", JsonObject.class);
  private static final Service INSTANCE = new Service();

  private final Listeners listeners = new Listeners();
  private Function<Protocol.AuthPrompt, CompletableFuture<String>> prompter;
  private Connection current;
  private boolean everStarted;
  private boolean closed;
  private int crashes;

  private Service() {}

  public static Service get() {
    return INSTANCE;
  }

  /** Sends a request without params, as {@link #call(Method, Consumer)} does. */
  public <P, R> CompletableFuture<R> call(Method<P, R> method) {
    return call(method, params -> {});
  }

  /**
   * Sends a request. The future completes on the UI thread, in order with the notifications, and fails with a
   * {@link ServiceException}. Cancelling it cancels the request.
   */
  public <P, R> CompletableFuture<R> call(Method<P, R> method, Consumer<P> fill) {
    return send(method, paramsOf(method, fill), Ui::later);
  }

  /** Sends a request as {@link #call} does, in a job of Eclipse that the user can cancel. It shows a failure too. */
  public <P, R> CompletableFuture<R> run(String title, Method<P, R> method, Consumer<P> fill) {
    Progress progress = new Progress(listeners);
    CompletableFuture<R> reply = send(method, progress.addToken(paramsOf(method, fill)), Ui::later);
    Job.create(title, monitor -> {
      monitor.beginTask("", IProgressMonitor.UNKNOWN);
      if (progress.showUntil(reply, monitor)) {
        return Status.OK_STATUS;
      }
      Ui.later(() -> reply.cancel(true));
      return Status.CANCEL_STATUS;
    }).schedule();
    reply.exceptionally(failure -> {
      Ui.showError(failure);
      return null;
    });
    return reply;
  }

  /** Sends a request and waits for its reply, which the UI thread must never do. The monitor shows its progress. */
  public <P, R> R await(Method<P, R> method, Consumer<P> fill, IProgressMonitor monitor) throws ServiceException {
    Progress progress = new Progress(listeners);
    CompletableFuture<R> reply = send(method, progress.addToken(paramsOf(method, fill)), Runnable::run);
    if (!progress.showUntil(reply, IProgressMonitor.nullSafe(monitor)) && reply.cancel(true)) {
      throw new OperationCanceledException();
    }
    if (reply.handle((result, failure) -> failure).join() instanceof ServiceException failure) {
      throw failure;
    }
    return reply.join();
  }

  /** Calls a listener on the UI thread. */
  public <P> Subscription on(Notification<P> notification, Consumer<P> listener) {
    return listeners.add(notification, listener, Ui::later);
  }

  /**
   * Calls a listener on the thread that reads from the service, which holds back output while the listener is busy.
   * The listener must wait neither for the UI thread nor for a reply.
   */
  public <P> Subscription onReader(Notification<P> notification, Consumer<P> listener) {
    return listeners.add(notification, listener, Runnable::run);
  }

  /** Calls a listener on the UI thread, with the reason, once the process has gone. Its news may be stale. */
  public Subscription onLoss(Consumer<String> listener) {
    return on(LOST, listener);
  }

  /** Marks a job as the service would, once no more news of it can come. */
  public static void markStale(Protocol.Job job) {
    if (!job.final_ && !job.stale) {
      job.stale = true;
      job.summary = "stale: was " + job.summary;
    }
  }

  /** Calls a listener on the UI thread once a new process has replaced another, whose follows and watches are gone. */
  public Subscription onRestart(Runnable listener) {
    return on(RESTARTED, nothing -> listener.run());
  }

  /**
   * Names what asks the questions of a login, on the UI thread. Its answer is null if the user declines. Its future is
   * cancelled when the question no longer matters.
   */
  public synchronized void onPrompt(Function<Protocol.AuthPrompt, CompletableFuture<String>> ask) {
    prompter = ask;
  }

  /** Replaces the process. Jobs go on. */
  synchronized void restart() {
    crashes = 0;
    shutDown();
    listeners.notify(LOST.name(), new JsonPrimitive("The Slipway service is being replaced."));
    connection();
  }

  /** Ends the process for good. Jobs go on. */
  synchronized void close() {
    closed = true;
    shutDown();
  }

  private void shutDown() {
    if (current != null) {
      current.shutDown();
      current = null;
    }
  }

  private synchronized Connection connection() {
    if (current != null) {
      return current;
    }
    Connection connection = new Connection(listeners, prompter);
    if (closed) {
      connection.ended().complete(new ServiceException("Eclipse is closing.", null));
      return connection;
    }
    current = connection;
    JsonElement params = JSON.toJsonTree(Map.of("capabilities", Map.of("prompts", prompter != null)));
    CompletableFuture<Object> initialized = connection.send(Protocol.INITIALIZE.name(), params);
    if (everStarted) {
      initialized.thenRun(() -> listeners.notify(RESTARTED.name(), new JsonObject()));
    }
    everStarted = true;
    Instant began = Instant.now();
    connection.ended().thenAccept(failure -> recover(connection, failure, began));
    connection.start(Preferences.program());
    return connection;
  }

  private synchronized void recover(Connection dead, ServiceException failure, Instant began) {
    if (dead != current) {
      return;
    }
    current = null;
    Activator.get().getLog().warn(failure.getMessage());
    listeners.notify(LOST.name(), new JsonPrimitive(failure.getMessage()));
    if (!dead.started()) {
      return;
    }
    crashes = Instant.now().isAfter(began.plus(STABLE)) ? 1 : crashes + 1;
    if (crashes < MAX_CRASHES) {
      CompletableFuture.delayedExecutor(100L << crashes, TimeUnit.MILLISECONDS).execute(this::connection);
    } else if (crashes == MAX_CRASHES) {
      Ui.showError(new ServiceException("The Slipway service keeps ending, so its views are out of date. "
          + "Eclipse's log says why. Jobs go on.", null));
    }
  }

  private static <P> JsonObject paramsOf(Method<P, ?> method, Consumer<P> fill) {
    P params = method.params().get();
    fill.accept(params);
    return JSON.toJsonTree(params).getAsJsonObject();
  }

  private <R> CompletableFuture<R> send(Method<?, R> method, JsonObject params, Executor thread) {
    CompletableFuture<Object> request = connection().send(method.name(), params);
    CompletableFuture<R> reply = new CompletableFuture<>();
    request.thenApply(result -> JSON.fromJson((JsonElement) result, method.result()))
        .whenComplete((result, failure) -> thread.execute(() -> {
          if (failure == null) {
            reply.complete(result);
          } else {
            reply.completeExceptionally(translate(Ui.cause(failure)));
          }
        }));
    reply.whenComplete((result, failure) -> {
      if (reply.isCancelled()) {
        request.cancel(true);
      }
    });
    return reply;
  }

  private static Throwable translate(Throwable failure) {
    if (failure instanceof ResponseErrorException refusal) {
      var data = JSON.fromJson((JsonElement) refusal.getResponseError().getData(), Protocol.ErrorData.class);
      // An error's advice names methods and params of the protocol, which mean nothing to the user.
      return new ServiceException(data == null || data.advice == null ? refusal.getMessage() : data.advice.cause, data);
    }
    return failure;
  }
}
