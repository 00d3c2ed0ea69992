package slipway.eclipse.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static slipway.eclipse.test.Bot.assertContains;
import static slipway.eclipse.test.Bot.assertEquals;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.core.runtime.IProgressMonitor;
import org.eclipse.core.runtime.Status;
import org.eclipse.debug.core.ILaunch;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchManager;
import org.eclipse.debug.core.model.ILaunchConfigurationDelegate;
import org.eclipse.debug.core.model.IProcess;
import org.eclipse.swt.widgets.Shell;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;

/** Hands jobs to stand-ins for LSP4E and CDT, and does with their attributes what those plug-ins do. */
public final class DebuggersScenario implements Scenario {
  private static final BlockingQueue<ILaunchConfiguration> HANDED_OVER = new LinkedBlockingQueue<>();
  private static final Path REPLIES = Path.of("replies");

  /** Stands in for LSP4E's delegate. */
  public static final class Lsp4e implements ILaunchConfigurationDelegate {
    @Override
    public void launch(ILaunchConfiguration configuration, String mode, ILaunch launch, IProgressMonitor monitor)
        throws CoreException {
      if (configuration.getName().startsWith("held")) {
        Exception refusal = new ExecutionException(new IOException("the adapter's words"));
        throw new CoreException(Status.error("Unexpected exception", refusal));
      }
      HANDED_OVER.add(configuration);
    }
  }

  /** Stands in for CDT's delegate that connects to a gdbserver which runs already. */
  public static final class Cdt implements ILaunchConfigurationDelegate {
    @Override
    public void launch(ILaunchConfiguration configuration, String mode, ILaunch launch, IProgressMonitor monitor) {
      HANDED_OVER.add(configuration);
    }
  }

  private Bot bot;
  private Launches launches;
  private int sent;

  @Override
  public void run(Bot given) throws Exception {
    bot = given;
    launches = new Launches(bot);
    Launches.addCluster(bot);
    String common = """
        manager = "cluster"
        sync = {}
        cwd = "pi"
        build.command = "mpicc -g -o pi pi.c"
        program = "./pi"
        resources.ranks = 2
        """;
    Files.writeString(Path.of("pi/slipway.toml"), "[launch.pi]\n" + common + "[launch.held]\nhold = true\n" + common);
    bot.project("pi");
    handsAllRanksToLsp4e();
    handsEachRankToCdt();
    cancelsAJobThatNoDebuggerTakes();
  }

  private void handsAllRanksToLsp4e() throws Exception {
    IProcess job = launches.start("pi", ILaunchManager.DEBUG_MODE);
    ILaunchConfiguration session = bot.until("a launch of LSP4E", HANDED_OVER::poll);
    String prefix = "org.eclipse.lsp4e.debug.model.ATTR_DSP_";
    assertEquals("launch server", session.getAttribute(prefix + "MODE", ""));
    List<String> command = new ArrayList<>(session.getAttribute(prefix + "ARGS", List.of()));
    command.add(0, session.getAttribute(prefix + "CMD", ""));
    String arguments = session.getAttribute(prefix + "PARAM", "");
    assertEquals("attach", JsonParser.parseString(arguments).getAsJsonObject().get("request").getAsString());

    Process adapter = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(REPLIES.toFile()).start();
    try {
      send(adapter, "initialize", "{\"adapterID\": \"slipway\"}");
      send(adapter, "attach", arguments);
      await("\"initialized\"");
      send(adapter, "setFunctionBreakpoints", "{\"breakpoints\": [{\"name\": \"main\"}]}");
      send(adapter, "configurationDone", "{}");
      await("\"stopped\"");
      send(adapter, "threads", "{}");
      await("\"name\":\"rank 1");
      // This is what Terminate sends after an attach.
      send(adapter, "disconnect", "{\"terminateDebuggee\": true}");
      launches.awaitEnd(job, "cancelled");
    } catch (AssertionError failure) {
      throw new AssertionError(Files.readString(REPLIES), failure);
    } finally {
      adapter.destroy();
    }
  }

  private void send(Process adapter, String command, String arguments) throws IOException {
    String request = "{\"seq\": %d, \"type\": \"request\", \"command\": \"%s\", \"arguments\": %s}"
        .formatted(++sent, command, arguments);
    adapter.getOutputStream().write(("Content-Length: " + request.length() + "\r\n\r\n" + request).getBytes(UTF_8));
    adapter.getOutputStream().flush();
  }

  private void await(String text) {
    bot.until(text + " from the adapter", () -> new String(Files.readAllBytes(REPLIES), UTF_8).contains(text));
  }

  private void handsEachRankToCdt() throws Exception {
    Shell dialog = launches.open("pi", ILaunchManager.DEBUG_MODE);
    launches.tab(dialog, "Debugger");
    bot.type(bot.field(dialog, "Mode:"), "server");
    bot.until("the field for CDT's gdb", bot.field(dialog, "gdb for CDT:")::isEnabled);
    bot.type(bot.field(dialog, "gdb for CDT:"), bot.property("crossGdb"));
    IProcess job = launches.next(() -> bot.close(dialog, "Debug"));
    List<Process> debuggers = new ArrayList<>();
    for (int rank = 0; rank < 2; rank++) {
      debuggers.add(startGdb(bot.until("a launch of CDT", HANDED_OVER::poll)));
    }
    for (Process gdb : debuggers) {
      bot.until("gdb to end", () -> !gdb.isAlive());
      String output = new String(gdb.getInputStream().readAllBytes(), UTF_8);
      // gdb has found the local source.
      assertContains(output, "MPI_Init(");
      assertContains(output, "exited normally");
    }
    launches.awaitEnd(job, "completed");
    assertEquals(false, Files.readString(Path.of("pi/slipway.toml")).contains(bot.property("crossGdb")));
  }

  private Process startGdb(ILaunchConfiguration rank) throws Exception {
    String launch = "org.eclipse.cdt.launch.";
    String gdb = "org.eclipse.cdt.dsf.gdb.";
    assertEquals("remote", rank.getAttribute(launch + "DEBUGGER_START_MODE", "run"));
    assertEquals(0, rank.getAttribute(launch + "ATTR_BUILD_BEFORE_LAUNCH_ATTR", 2));
    assertEquals(true, rank.getAttribute(gdb + "REMOTE_TCP", false));
    assertEquals(bot.property("crossGdb"), rank.getAttribute(gdb + "DEBUG_NAME", ""));
    return new ProcessBuilder(rank.getAttribute(gdb + "DEBUG_NAME", ""), "--nx", "--batch",
        "-x", rank.getAttribute(gdb + "GDB_INIT", ""), rank.getAttribute(launch + "PROGRAM_NAME", ""),
        "-ex", "target remote " + rank.getAttribute(gdb + "HOST", "") + ":" + rank.getAttribute(gdb + "PORT", ""),
        "-ex", "tbreak " + rank.getAttribute(launch + "DEBUGGER_STOP_AT_MAIN_SYMBOL", ""),
        "-ex", "continue", "-ex", "list", "-ex", "continue").redirectErrorStream(true).start();
  }

  private void cancelsAJobThatNoDebuggerTakes() throws Exception {
    launches.press("held", ILaunchManager.DEBUG_MODE);
    assertContains(bot.message(), "cannot be debugged: the adapter's words");
    var jobs = Service.get().await(Protocol.JOB_LIST, p -> {}, null).jobs;
    String id = jobs.stream().filter(job -> job.name.equals("held")).findFirst().orElseThrow().id;
    assertEquals(Protocol.JobState.CANCELLED, Service.get().await(Protocol.JOB_WAIT, p -> p.id = id, null).state);
  }
}
