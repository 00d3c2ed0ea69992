package slipway.eclipse.test;

import static slipway.eclipse.test.Bot.assertContains;
import static slipway.eclipse.test.Bot.assertEquals;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.swt.widgets.ToolItem;
import org.eclipse.ui.IPageLayout;
import org.eclipse.ui.console.IConsoleConstants;
import org.eclipse.ui.dialogs.PreferencesUtil;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.Ui;
import slipway.eclipse.views.JobsView;

/** The connection: the plug-in's own program, errors, progress, a crash, and a program that the user chooses. */
public final class ServiceScenario implements Scenario {
  private final Service service = Service.get();
  private final AtomicInteger restarts = new AtomicInteger();

  @Override
  public void run(Bot bot) throws Exception {
    service.onRestart(restarts::incrementAndGet);
    runsAJob();
    showsAnError(bot);
    String id = service.await(Protocol.JOB_SUBMIT, p -> p.launch = launch("sleep", "3600"), null).id;
    cancelsFromTheProgressView(bot, id);
    survivesACrash(bot, id);
    takesAnotherProgram(bot);
    controlsTheJob(bot);
    // Eclipse must close although a request is waiting.
    service.run("Waiting for the end", Protocol.JOB_WAIT, p -> p.id = id);
  }

  private static JsonObject launch(String program, String argument) {
    return JsonParser.parseString("{program: '%s', args: ['%s']}".formatted(program, argument)).getAsJsonObject();
  }

  private void runsAJob() throws Exception {
    var ran = service.await(Protocol.JOB_RUN, p -> p.launch = launch("echo", "<grüße & π>"), null);
    assertEquals("<grüße & π>\n", ran.stdout);
    assertEquals(0L, ran.job.exitCode);
  }

  private void showsAnError(Bot bot) {
    service.run("Starting", Protocol.MANAGER_START, p -> p.name = "absent");
    String message = bot.message();
    assertContains(message, "there is no manager \"absent\"");
    assertEquals(false, message.contains("manager/add"));
  }

  private void cancelsFromTheProgressView(Bot bot, String id) {
    Composite view = bot.view(IPageLayout.ID_PROGRESS_VIEW);
    CompletableFuture<?> waiting = service.run("Waiting for the end", Protocol.JOB_WAIT, p -> p.id = id);
    bot.sees(view, "job " + id + " is running");
    bot.click(bot.find(view, ToolItem.class, "the cancel button",
        tool -> Bot.textOf(tool.getParent().getParent()).contains("Waiting for the end")));
    bot.until("the request to be cancelled", waiting::isCancelled);
  }

  private void survivesACrash(Bot bot, String id) throws Exception {
    ProcessHandle process = Bot.services().findAny().orElseThrow();
    assertEquals(0, new ProcessBuilder("sh", "-c", "kill -s STOP " + process.pid()).start().waitFor());
    // These are more than a pipe holds, and yet the UI thread goes on.
    List<CompletableFuture<Protocol.Job>> requests = bot.ui(() -> Stream
        .generate(() -> service.run("Asking", Protocol.JOB_GET, p -> p.id = "x".repeat(100_000))).limit(3).toList());
    process.destroyForcibly();
    bot.until("the requests to fail", () -> requests.stream().allMatch(CompletableFuture::isCompletedExceptionally));
    assertContains(bot.message(), "The Slipway service has ended, with exit code 137. Jobs go on.");
    assertEquals(false, bot.describeScreen().contains("exit code 137"));
    bot.until("a new service, unasked", () -> restarts.get() == 1);
    assertEquals(null, service.await(Protocol.JOB_GET, p -> p.id = id, null).ended);
  }

  private void takesAnotherProgram(Bot bot) {
    Composite jobs = bot.view(JobsView.ID);
    bot.row(jobs, "sleep", "running");
    choose(bot, bot.property("notAProgram"));
    bot.row(jobs, "sleep", "stale: was running");
    service.run("Listing", Protocol.JOB_LIST, p -> {});
    assertContains(bot.message(), "Permission denied. Choose the slipway program in Preferences > Slipway.");

    choose(bot, "/bin/false");
    assertContains(bot.message(), "The Slipway service keeps ending");

    bot.row(jobs, "sleep", "stale: was running");
    bot.screenshot("no-service");

    choose(bot, "");
    bot.until("the plug-in's own program", () -> restarts.get() == 2);
    bot.until("the earlier services to end", () -> Bot.services().count() == 1);
    bot.row(jobs, "sleep", "running");
  }

  private void controlsTheJob(Bot bot) {
    Composite jobs = bot.view(JobsView.ID);
    bot.menu(bot.select(jobs, "sleep"), "Suspend");
    bot.row(jobs, "sleep", "suspended");
    bot.menu(bot.select(jobs, "sleep"), "Resume");
    bot.row(jobs, "sleep", "running");
    bot.menu(bot.select(jobs, "echo"), "Rerun");
    bot.sees(bot.view(IConsoleConstants.ID_CONSOLE_VIEW), "<grüße & π>\n[completed]");
  }

  private static void choose(Bot bot, String program) {
    bot.later(() -> PreferencesUtil.createPreferenceDialogOn(Ui.shell(), "slipway.eclipse.preferences", null, null)
        .open());
    Shell dialog = bot.shell("Preferences");
    bot.type(bot.field(dialog, "Program:"), program);
    bot.close(dialog, "Apply and Close");
  }
}
