package slipway.eclipse;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import org.eclipse.lsp4j.jsonrpc.Endpoint;
import org.eclipse.lsp4j.jsonrpc.JsonRpcException;
import org.eclipse.lsp4j.jsonrpc.RemoteEndpoint;
import org.eclipse.lsp4j.jsonrpc.json.JsonRpcMethod;
import org.eclipse.lsp4j.jsonrpc.json.MessageJsonHandler;
import org.eclipse.lsp4j.jsonrpc.json.StreamMessageConsumer;
import org.eclipse.lsp4j.jsonrpc.json.StreamMessageProducer;
import org.eclipse.lsp4j.jsonrpc.messages.Message;

/**
 * One process of {@code slipway serve}. Three threads read its output, write its input and log its standard error, so
 * no caller waits for it. They end with the process.
 */
final class Connection implements Endpoint {
  private final BlockingQueue<Message> outbox = new LinkedBlockingQueue<>();
  private final Set<CompletableFuture<?>> pending = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<ServiceException> ended = new CompletableFuture<>();
  private final RemoteEndpoint remote = new RemoteEndpoint(outbox::add, this);
  private final Listeners listeners;
  private final Function<Protocol.AuthPrompt, CompletableFuture<String>> prompter;
  private volatile boolean started;
  private volatile boolean replaced;

  Connection(Listeners listeners, Function<Protocol.AuthPrompt, CompletableFuture<String>> prompter) {
    this.listeners = listeners;
    this.prompter = prompter;
  }

  void start(String program) {
    thread("reader", () -> {
      ended.complete(new ServiceException(serve(program), null));
      pending.forEach(reply -> reply.completeExceptionally(ended.join()));
    });
  }

  /** Completes once the process has gone, with the error for the requests that it leaves unanswered. */
  CompletableFuture<ServiceException> ended() {
    return ended;
  }

  /** Says whether the program could be started at all. */
  boolean started() {
    return started;
  }

  /** Sends a request. Cancelling its future sends $/cancelRequest. */
  CompletableFuture<Object> send(String method, JsonElement params) {
    CompletableFuture<Object> reply = remote.request(method, params);
    pending.add(reply);
    reply.whenComplete((result, failure) -> pending.remove(reply));
    if (ended.isDone()) {
      reply.completeExceptionally(ended.join());
    }
    return reply;
  }

  /** Ends the process. Unlike the end of its input, this does not wait for requests such as job/wait. */
  void shutDown() {
    replaced = true;
    send(Protocol.SHUTDOWN.name(), new JsonObject());
  }

  @Override
  public void notify(String method, Object params) {
    if (!replaced) {
      listeners.notify(method, (JsonElement) params);
    }
  }

  /** Answers auth/prompt, which is the only request that the service sends. LSP4J cancels one that is withdrawn. */
  @Override
  public CompletableFuture<?> request(String method, Object params) {
    var question = Service.JSON.fromJson((JsonElement) params, Protocol.AuthPrompt.class);
    CompletableFuture<JsonObject> reply = new CompletableFuture<>();
    // A question ends with its process, or a one-time code would be spent on it.
    ended.thenRun(() -> reply.cancel(true));
    Ui.later(() -> {
      if (reply.isDone()) {
        return;
      }
      CompletableFuture<String> answer = prompter.apply(question);
      reply.whenComplete((result, failure) -> Ui.later(() -> answer.cancel(true)));
      answer.whenComplete((text, failure) -> {
        JsonObject result = new JsonObject();
        result.addProperty("answer", text);
        reply.complete(result);
      });
    });
    return reply;
  }

  /** Runs the process to its end, and returns what to tell the user about that. */
  private String serve(String program) {
    Process process;
    try {
      process = new ProcessBuilder(program, "serve").directory(new File(System.getProperty("user.home"))).start();
    } catch (IOException failure) {
      return failure.getMessage() + ". Choose the slipway program in Preferences > Slipway.";
    }
    started = true;
    MessageJsonHandler json = new MessageJsonHandler(Map.of()) {
      /** LSP4J drops what it has no type for, so every method but its own $/cancelRequest takes and gives JSON. */
      @Override
      public JsonRpcMethod getJsonRpcMethod(String name) {
        JsonRpcMethod own = super.getJsonRpcMethod(name);
        return own != null ? own : JsonRpcMethod.request(name, JsonElement.class, JsonElement.class);
      }
    };
    json.setMethodProvider(remote);
    Thread writer = thread("writer", () -> write(new StreamMessageConsumer(process.getOutputStream(), json)));
    thread("log", () -> log(process));
    try (var input = new StreamMessageProducer(new BufferedInputStream(process.getInputStream()), json, remote)) {
      input.listen(remote);
    } catch (JsonRpcException failure) {
      Activator.get().getLog().error("The service's output cannot be read", failure);
      process.destroy();
    }
    writer.interrupt();
    return "The Slipway service has ended, with exit code " + process.onExit().join().exitValue() + ". Jobs go on.";
  }

  private void write(StreamMessageConsumer output) {
    try {
      while (true) {
        output.consume(outbox.take());
      }
    } catch (InterruptedException | JsonRpcException expected) {
      // The process has ended, which the reader reports.
    }
  }

  /** The service never prints a secret. Messages, which may hold one, are not logged. */
  private static void log(Process process) {
    try (BufferedReader lines = process.errorReader(StandardCharsets.UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        Activator.get().getLog().info(line);
      }
    } catch (IOException expected) {
      // The process has ended, which the reader reports.
    }
  }

  private static Thread thread(String name, Runnable task) {
    Thread thread = new Thread(task, "Slipway " + name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
