package slipway.eclipse.test;

import static slipway.eclipse.test.Bot.assertContains;
import static slipway.eclipse.test.Bot.assertEquals;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.eclipse.core.resources.IMarker;
import org.eclipse.core.resources.IProject;
import org.eclipse.core.resources.IResource;
import org.eclipse.jface.text.ITextSelection;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.CTabFolder;
import org.eclipse.swt.widgets.Canvas;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Event;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.swt.widgets.Table;
import org.eclipse.swt.widgets.TableItem;
import org.eclipse.swt.widgets.Text;
import org.eclipse.swt.widgets.ToolItem;
import org.eclipse.swt.widgets.Widget;
import org.eclipse.ui.IPageLayout;
import org.eclipse.ui.PlatformUI;
import org.eclipse.ui.console.IConsoleConstants;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.views.ClustersView;
import slipway.eclipse.views.JobConsoles;
import slipway.eclipse.views.JobsView;
import slipway.eclipse.views.Perspective;
import slipway.eclipse.views.ProfileView;
import slipway.eclipse.views.SystemView;

/** The views, against a Slurm whose login node wants a password and a code. */
public final class ViewsScenario implements Scenario {
  private static final String BUILD = "cwd: 'waves', sync: {}, build: {command: 'gcc -g -o waves waves.c'}, ";

  private final Service service = Service.get();
  private Bot bot;
  private IProject project;
  private Composite clusters;
  private Composite system;
  private Composite jobs;
  private Composite console;

  static void openPerspective(Bot bot) {
    bot.ui(() -> PlatformUI.getWorkbench().showPerspective(Perspective.ID, Bot.page().getWorkbenchWindow()));
  }

  @Override
  public void run(Bot driver) throws Exception {
    bot = driver;
    project = bot.project("waves");
    openPerspective(bot);
    clusters = bot.view(ClustersView.ID);
    system = bot.view(SystemView.ID);
    jobs = bot.view(JobsView.ID);
    console = bot.view(IConsoleConstants.ID_CONSOLE_VIEW);
    bot.screenshot("empty");

    addsACluster();
    showsTheSystem();
    controlsJobs();
    showsARefusal();
    showsTasksAndTakesInput();
    tracksAJobFromElsewhere();
    marksErrorsUntilTheNextBuild();
    showsAProfile();
    marksFindingsUntilTheNextCheck();
    followsThroughACrash();
    logsOutAndIn();
    removesTheCluster();
    reopensTheViews();
  }

  private void addsACluster() {
    bot.menu(bot.find(clusters, Table.class), "Add Cluster…");
    Shell dialog = bot.shell("Add Cluster");
    bot.type(bot.field(dialog, "SSH configuration:"), bot.property("sshConfig"));
    bot.type(bot.field(dialog, "Name:"), "R&D");
    bot.type(bot.field(dialog, "Login node:"), "forge");
    bot.click(bot.button(dialog, "Add"));
    bot.sees(dialog, "name: must be");
    bot.screenshot("add");
    bot.type(bot.field(dialog, "Name:"), "forge");
    bot.click(bot.button(dialog, "Add"));

    Shell hostKey = bot.shell("Log in to forge");
    bot.sees(hostKey, "SHA256:");
    assertEquals("Cancel", bot.ui(() -> hostKey.getDefaultButton().getText()));
    bot.screenshot("host-key");
    bot.close(hostKey, "Trust");
    logIn();
    bot.until("the dialog to close", dialog::isDisposed);
    bot.row(clusters, "forge", "running", "logged in", "slurm");
  }

  private void logIn() {
    for (String secret : List.of("password", "code")) {
      Shell prompt = bot.shell("Log in to forge");
      bot.sees(prompt, secret.equals("code") ? "one-time code" : "Password for");
      Text field = bot.find(prompt, Text.class);
      assertEquals(SWT.PASSWORD, bot.ui(field::getStyle) & SWT.PASSWORD);
      bot.type(field, bot.property(secret));
      bot.screenshot("login");
      bot.close(prompt, "Log In");
    }
  }

  private void showsTheSystem() {
    bot.sees(system, "2 nodes");
    submit("relax", shell("echo relaxing; echo 'the step is < 1e-9 & falling' >&2; sleep 3600")
        + "resources: {threads: 3, walltime: '2h'}");
    bot.row(jobs, "relax", "running");
    submit("mesh", shell("sleep 3600") + "resources: {threads: 2, walltime: '90m'}");
    bot.row(jobs, "mesh", "running");
    submit("R&D", shell("sleep 3600") + "resources: {nodes: 2, exclusive: true}");
    bot.sees(bot.ui(Bot::window), "R&D (" + idOf("R&D") + ") on forge: queued");
    choose(jobs, "relax", "Show Console");
    bot.sees(console, "relaxing");
    bot.sees(console, "the step is < 1e-9 & falling");
    bot.click(tool("Connect and Refresh"));
    bot.sees(system, "5 of 8 cores");
    bot.row(system, "mesh", "running", "batch", "1h30m");
    bot.select(system, "mesh");
    bot.sees(system, "TimeLimit: 01:30:00");
    bot.screenshot("system");

    Canvas map = bot.find(system, Canvas.class, "the map", canvas -> canvas.getVerticalBar() != null);
    bot.later(() -> map.notifyListeners(SWT.MouseDown, new Event()));
    bot.sees(system, "Node n1\nState: mixed");
    bot.sees(system, "Memory: 3.91 GiB");
    Combo measure = bot.find(system, Combo.class, "the measure", combo -> combo.indexOf("Load") >= 0);
    bot.type(measure, "Memory in use");
    bot.screenshot("node");
    bot.type(measure, "Cores by job");

    showTab(system, 1);
    bot.row(system, "short-1.q", "open", "10m");
    showTab(system, 0);
  }

  private void controlsJobs() {
    choose(system, "R&D", "Hold");
    waitFor("R&D", "held");
    choose(jobs, "R&D", "Release");
    waitFor("R&D", "queued");
    choose(jobs, "R&D", "Cancel Job…");
    bot.sees(bot.shell("Slipway"), "R&D");
    bot.screenshot("cancel");
    bot.close(bot.shell("Slipway"), "Cancel the Job");
    waitFor("R&D", "cancelled");
    choose(jobs, "R&D", "Forget…");
    bot.close(bot.shell("Slipway"), "Forget the Job");
    bot.until("the job to go", () -> !Bot.textOf(jobs).contains("R&D"));

    bot.click(bot.until("the console's stop button", () -> Bot.all(Bot.window(), ToolItem.class)
        .filter(tool -> "Close Console".equals(tool.getToolTipText()))
        .map(close -> close.getParent().getItem(close.getParent().indexOf(close) - 1)).findAny().orElse(null)));
    bot.sees(bot.shell("Slipway"), "relax");
    bot.close(bot.shell("Slipway"), "Cancel the Job");
    bot.sees(console, "[cancelled");
    bot.screenshot("console");
  }

  private void showsARefusal() {
    submit("astray", shell("true") + "resources: {queue: 'absent'}");
    bot.sees(console, "invalid partition");
    bot.screenshot("refused");
  }

  private void showsTasksAndTakesInput() {
    submit("sweep", shell("printf case$SLIPWAY_TASK; [ $SLIPWAY_TASK = 1 ]") + "array: '1-2'");
    bot.sees(console, "[task 1]\ncase1\n[task 2]\ncase2\n[failed");
    choose(jobs, "sweep", "Rerun Failed Tasks");
    bot.until("only the failed task", () -> Bot.textOf(console).startsWith("[task 2]\ncase2\n[failed"));
    submit("asks", shell("read answer; echo twice $answer $answer") + "interactive: true");
    waitFor("asks", "running");
    bot.click(tool("Type a Line…"));
    Shell dialog = bot.shell("Type a Line");
    bot.type(bot.find(dialog, Text.class), "π");
    bot.close(dialog, "OK");
    bot.sees(console, "twice π π");
  }

  private void tracksAJobFromElsewhere() throws Exception {
    service.await(Protocol.JOB_FORGET, p -> {
      p.id = idOf("mesh");
      p.force = true;
    }, null);
    bot.until("the job to go", () -> !Bot.textOf(jobs).contains("mesh"));
    bot.click(tool("Connect and Refresh"));
    choose(system, "mesh", "Track in Jobs View");
    waitFor("mesh", "running");
  }

  private void marksErrorsUntilTheNextBuild() throws Exception {
    Path source = Path.of(project.getFile("waves.c").getLocationURI());
    String right = Files.readString(source);
    Files.writeString(source, right.replace("+= speed[i]", "+= sped[i]"));
    submit("broken", BUILD + "program: './waves'");
    bot.sees(console, "undeclared");
    bot.until("the compiler's error", () -> errors().equals(List.of("waves.c:14")));
    Files.writeString(source, right);
    project.refreshLocal(IResource.DEPTH_INFINITE, null);
    submit("mended", BUILD + "program: './waves'");
    bot.sees(console, "the middle is at");
    bot.until("no marker", () -> markers().count() == 0);
    waitFor("mended", "completed");
  }

  private void showsAProfile() {
    submit("profiled", BUILD + "program: './waves', resources: {ranks: 2}, profile: {tool: 'callgrind'}");
    Composite profile = bot.until("the profile, unasked", () -> {
      var view = Bot.page().findViewReference(ProfileView.ID).getView(false);
      return view != null && Bot.page().isPartVisible(view) ? view.getSite().getService(Composite.class) : null;
    });
    bot.sees(profile, "2 ranks");
    bot.click(bot.row(profile, "accelerate", "waves.c:7"));
    assertContains(selectedSource(), "void accelerate(");
    bot.screenshot("profile");
    showTab(profile, 1);
    bot.click(bot.row(profile, "waves.c:14"));
    assertEquals("    height[i] += speed[i];", selectedSource());

    Text rank = bot.find(profile, Text.class);
    enter(rank, "1");
    bot.sees(profile, " · rank 1 · ");
    enter(rank, "7");
    bot.sees(profile, "no rank 7");
    assertEquals(0, bot.ui(bot.find(profile, Table.class)::getItemCount));
  }

  private void enter(Text field, String text) {
    bot.type(field, text);
    bot.later(() -> field.notifyListeners(SWT.DefaultSelection, new Event()));
  }

  private void marksFindingsUntilTheNextCheck() {
    submit("faulty", BUILD + "program: './waves', args: ['late'], profile: {tool: 'memcheck'}");
    bot.until("the checker's finding", () -> errors().equals(List.of("waves.c:27")));
    bot.until("a note where it was freed", () -> markers().anyMatch(marker -> place(marker).equals("waves.c:26")));
    bot.view(IPageLayout.ID_PROBLEM_VIEW);
    bot.screenshot("findings");
    submit("sound", BUILD + "program: './waves', profile: {tool: 'memcheck'}");
    bot.until("no marker", () -> markers().count() == 0);
  }

  private void followsThroughACrash() {
    bot.view(SystemView.ID);
    submit("ticks", shell("echo one; until [ -e go ]; do sleep 0.1; done; echo two"));
    bot.sees(console, "one\n");
    killTheService();
    service.call(Protocol.JOB_SUBMIT, p -> p.launch = launch("go", shell("touch go")));
    bot.sees(console, "one\ntwo\n[completed]");
    bot.until("each line once", () -> Bot.textOf(console).split("one\n").length == 2);
  }

  private void killTheService() {
    AtomicBoolean restarted = new AtomicBoolean();
    service.onRestart(() -> restarted.set(true));
    Bot.services().forEach(ProcessHandle::destroyForcibly);
    bot.until("a new service", restarted::get);
  }

  private void logsOutAndIn() {
    choose(clusters, "forge", "Log Out");
    bot.row(clusters, "forge", "stopped", "logged out");
    waitFor("mesh", "stale: was running");
    bot.sees(system, "Not connected. This is the last that is known.");
    bot.screenshot("stale");

    var request = service.call(Protocol.MANAGER_START, p -> p.name = "forge");
    Shell withdrawn = bot.shell("Log in to forge");
    request.cancel(true);
    bot.until("the question to be withdrawn", withdrawn::isDisposed);
    bot.until("that login to end", () -> !Bot.textOf(clusters).contains("starting"));

    choose(clusters, "forge", "Log In");
    bot.close(bot.shell("Log in to forge"), "Cancel");
    assertContains(bot.message(), "forge");
    bot.screenshot("declined");

    service.call(Protocol.MANAGER_START, p -> p.name = "forge");
    Shell orphaned = bot.shell("Log in to forge");
    killTheService();
    bot.until("the question to end with its service", orphaned::isDisposed);
    // The new service asks by itself, since the cluster has a live job.
    logIn();
    waitFor("mesh", "running");
  }

  private void removesTheCluster() {
    choose(jobs, "mesh", "Show Console");
    choose(clusters, "forge", "Remove…");
    bot.close(bot.shell("Slipway"), "Remove");
    bot.sees(bot.shell("Slipway"), "has live jobs");
    bot.screenshot("remove");
    bot.close(bot.shell("Slipway"), "Remove Anyway");
    bot.until("the cluster to go", () -> !Bot.textOf(clusters).contains("forge"));
    bot.until("its live job to go", () -> !Bot.textOf(jobs).contains("mesh"));
    bot.sees(bot.ui(Bot::window), "on forge: stale: was running");
    bot.row(jobs, "mended", "completed");
  }

  /** A closed view that still listened would fail on its disposed widgets. */
  private void reopensTheViews() throws Exception {
    bot.click(tool("Close Console"));
    for (String id : List.of(ClustersView.ID, SystemView.ID, JobsView.ID, ProfileView.ID)) {
      bot.later(() -> Bot.page().hideView(Bot.page().findViewReference(id)));
    }
    service.await(Protocol.JOB_RUN, p -> p.launch = JsonParser.parseString("{name: 'here', program: 'true'}")
        .getAsJsonObject(), null);
    bot.row(bot.view(JobsView.ID), "here", "completed", "local");
    bot.row(bot.view(ClustersView.ID), "local", "running");
  }

  private static String idOf(String name) {
    return Integer.toString(name.hashCode() & Integer.MAX_VALUE, Character.MAX_RADIX);
  }

  private static String shell(String code) {
    return "program: 'sh', args: ['-c', \"" + code + "\"], ";
  }

  private static JsonObject launch(String name, String keys) {
    return JsonParser.parseString("{manager: 'forge', name: '%s', %s}".formatted(name, keys.replaceFirst(", $", "")))
        .getAsJsonObject();
  }

  /** Submits as a launch configuration does, and waits for the reply. */
  private void submit(String name, String keys) {
    String id = idOf(name);
    JobConsoles.open(id);
    var reply = service.call(Protocol.JOB_SUBMIT, p -> {
      p.id = id;
      p.directory = project.getLocation().toOSString();
      p.launch = launch(name, keys);
    });
    bot.until("the reply for " + name, reply::isDone);
  }

  private void waitFor(String name, String state) {
    bot.until(name + " to be " + state, () -> Bot.all(jobs, TableItem.class)
        .anyMatch(row -> row.getText(0).equals(name) && row.getText(1).startsWith(state)));
  }

  private void choose(Widget view, String name, String entry) {
    bot.menu(bot.select(view, name), entry);
  }

  private String selectedSource() {
    return bot.ui(() -> {
      var editor = Bot.page().getActiveEditor();
      return ((ITextSelection) editor.getSite().getSelectionProvider().getSelection()).getText();
    });
  }

  private void showTab(Composite view, int index) {
    CTabFolder tabs = bot.find(view, CTabFolder.class);
    bot.later(() -> tabs.setSelection(index));
  }

  private ToolItem tool(String tip) {
    return bot.find(bot.ui(Bot::window), ToolItem.class, tip, tool -> tip.equals(tool.getToolTipText()));
  }

  private Stream<IMarker> markers() throws Exception {
    return Stream.of(project.findMarkers("slipway.eclipse.problem", false, IResource.DEPTH_INFINITE));
  }

  private List<String> errors() throws Exception {
    return markers().filter(marker -> marker.getAttribute(IMarker.SEVERITY, -1) == IMarker.SEVERITY_ERROR)
        .map(ViewsScenario::place).toList();
  }

  private static String place(IMarker marker) {
    return marker.getResource().getName() + ":" + marker.getAttribute(IMarker.LINE_NUMBER, 0);
  }
}
