package slipway.eclipse.test;

import static org.eclipse.debug.core.ILaunchManager.DEBUG_MODE;
import static org.eclipse.debug.core.ILaunchManager.PROFILE_MODE;
import static org.eclipse.debug.core.ILaunchManager.RUN_MODE;
import static slipway.eclipse.test.Bot.assertContains;
import static slipway.eclipse.test.Bot.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.core.resources.IProject;
import org.eclipse.debug.core.DebugPlugin;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.model.IProcess;
import org.eclipse.jface.viewers.StructuredSelection;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Event;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.swt.widgets.Tree;
import org.eclipse.ui.console.IConsoleConstants;
import slipway.eclipse.launch.Shortcut;

/** A project's launches: made in the dialog, edited there and by hand, and run on Slurm. */
public final class LaunchScenario implements Scenario {
  private static final Path FILE = Path.of("pi/slipway.toml");
  private static final String ARGUMENT = "${project_loc} & <π>";

  private Bot bot;
  private Launches launches;
  private IProject project;
  private Shell dialog;

  @Override
  public void run(Bot given) throws Exception {
    bot = given;
    launches = new Launches(bot);
    Launches.addCluster(bot);
    project = bot.project("pi");
    fillsInTheFirstLaunch();
    runsIt();
    mergesAnEditByHand();
    asksBeforeItReplacesAnEditByHand();
    revertsAndDiscards();
    keepsChangesThatCannotBeSaved();
    browsesTheCluster();
    renamesDuplicatesAndDeletes();
    asksAboutASyncConflict();
    profiles();
    saysWhatToInstall();
    asksBeforeASecondSubmission();
    followsTheFile();
    terminatesOneJobAndLeavesAnother();
  }

  private void fillsInTheFirstLaunch() {
    runAs();
    dialog = launches.dialog(RUN_MODE);
    shows("Cluster:", "cluster");
    type("Program:", "./pi");
    type("Build command:", "mpicc -O2 -o pi pi.c");
    pressBeside("Modules:");
    choose("Modules", "tool/1");
    shows("Modules:", "tool/1");
    bot.later(() -> dialog.setBounds(0, 0, 900, 720));
    bot.screenshot("launch-program", dialog);
    type("Arguments:", ARGUMENT);

    launches.tab(dialog, "Resources");
    type("Ranks:", "four");
    bot.sees(dialog, "resources.ranks: ");
    bot.find(dialog, Button.class, "Run to be disabled", run -> run.getText().equals("&Run") && !run.isEnabled());
    type("Ranks:", "4");
    pressBeside("Queue:");
    choose("Queue", "batch");
    shows("Queue:", "batch");
    launches.tab(dialog, "Scheduler");
    bot.sees(dialog, "Options of Slurm");
    launches.tab(dialog, "Script");
    bot.sees(dialog, "#SBATCH --ntasks=4");
    bot.sees(dialog, "#SBATCH --job-name=pi");
    assertEquals(false, Files.exists(FILE));
  }

  private void runsIt() throws Exception {
    IProcess job = launches.next(() -> bot.close(dialog, "Run"));
    launches.awaitEnd(job, "completed");
    assertEquals(0, job.getExitValue());
    assertEquals(ARGUMENT, Launches.jobOf(job).launch.getAsJsonArray("args").get(0).getAsString());
    assertContains(Files.readString(FILE), "[launch.pi]");
  }

  private void mergesAnEditByHand() throws IOException {
    edit("ranks = 4", "ranks = 3");
    edit("\"./pi\"", "\"./pi\" # built there");
    dialog = launches.open("pi", RUN_MODE);
    launches.tab(dialog, "Resources");
    shows("Ranks:", "3");
    type("Walltime:", "5m");
    edit("ranks = 3", "ranks = 2");
    apply();
    fileHas("walltime = \"5m\"");
    fileHas("ranks = 2");
    shows("Ranks:", "2");
    isSaved();
  }

  private void asksBeforeItReplacesAnEditByHand() throws IOException {
    type("Walltime:", "6m");
    launches.tab(dialog, "Script");
    bot.sees(dialog, "#SBATCH --time=00:06:00");
    launches.tab(dialog, "Resources");
    edit("\"5m\"", "\"7m\"");
    apply();
    bot.close(bot.shell("Save pi"), "Cancel");
    assertContains(Files.readString(FILE), "\"7m\"");
    type("Walltime:", "8m");
    apply();
    bot.close(bot.shell("Save pi"), "Replace");
    fileHas("\"8m\"");
    isSaved();
  }

  private void revertsAndDiscards() throws IOException {
    String before = Files.readString(FILE);
    type("Ranks:", "7");
    bot.click(bot.button(dialog, "Revert"));
    shows("Ranks:", "2");
    type("Ranks:", "8");
    bot.click(bot.button(dialog, "Close"));
    bot.close(bot.shell("Save Changes"), "Don't Save");
    bot.until("the dialog to close", dialog::isDisposed);
    dialog = launches.open("pi", RUN_MODE);
    launches.tab(dialog, "Resources");
    shows("Ranks:", "2");
    assertEquals(before, Files.readString(FILE));
  }

  private void keepsChangesThatCannotBeSaved() {
    type("Ranks:", "many");
    apply();
    assertContains(bot.message(), "pi is not saved in slipway.toml");
    bot.close(dialog, "Close");
    dialog = launches.open("pi", RUN_MODE);
    launches.tab(dialog, "Resources");
    shows("Ranks:", "many");
    launches.tab(dialog, "Program");
    bot.click(bot.button(dialog, "Reload"));
    apply();
    launches.tab(dialog, "Resources");
    shows("Ranks:", "2");
  }

  private void browsesTheCluster() {
    launches.tab(dialog, "Program");
    type("Program:", "./other");
    pressBeside("Program:");
    Shell files = bot.shell("File on cluster");
    bot.row(files, "pi.c");
    bot.click(bot.button(files, "Up"));
    bot.row(files, "modules");
    bot.doubleClick(bot.row(files, "pi"));
    bot.row(files, "pi.c");
    bot.click(bot.row(files, "pi"));
    bot.close(files, "OK");
    shows("Program:", "./pi");
    isSaved();
  }

  private void renamesDuplicatesAndDeletes() throws Exception {
    type("Name:", "solve");
    apply();
    ILaunchConfiguration renamed = launches.named("solve");
    bot.until("the launch's new name", () -> renamed.getAttribute("slipway.eclipse.launch", "").equals("solve"));
    fileHas("[launch.solve]");
    isSaved();
    Tree list = bot.find(dialog, Tree.class);
    bot.click(bot.row(list, "solve"));
    bot.menu(list, "Duplicate");
    fileHas("[launch.\"solve (1)\"]");
    shows("Name:", "solve (1)");
    isSaved();
    type("Arguments:", "copy");
    apply();
    fileHas("[\"copy\"]");
    isSaved();
    bot.menu(list, "Delete");
    bot.close(bot.shell("Confirm Launch Configuration Deletion"), "Delete");
    bot.until("the copy to leave the file", () -> !Files.readString(FILE).contains("solve (1)"));
    bot.close(dialog, "Close");
    assertEquals(List.of("solve"), launches.names());
    assertContains(Files.readString(FILE), ARGUMENT);
    assertContains(Files.readString(FILE), "# built there");
  }

  private void asksAboutASyncConflict() throws Exception {
    Path there = Path.of(bot.property("clusterHome"), "pi/pi.c");
    String source = Files.readString(there);
    Files.writeString(there, source + "// on the cluster\n");
    Files.writeString(Path.of("pi/pi.c"), source + "// here\n");
    runAs();
    Shell question = bot.shell("solve was not submitted");
    bot.sees(question, "pi.c");
    launches.awaitEnd(launches.next(() -> bot.close(question, "Overwrite")), "completed");
    assertContains(Files.readString(there), "// here");
    assertEquals(false, Files.readString(FILE).contains("overwrite"));
  }

  private void profiles() throws Exception {
    dialog = launches.open("solve", PROFILE_MODE);
    launches.tab(dialog, "Profiler");
    type("Profiler or checker:", "gprof");
    IProcess job = launches.next(() -> bot.close(dialog, "Profile"));
    launches.awaitEnd(job, "completed");
    assertEquals("gprof", Launches.jobOf(job).profiler);
  }

  private void saysWhatToInstall() throws IOException {
    launches.press("solve", DEBUG_MODE);
    assertContains(bot.message(), "Debugging needs LSP4E");
    edit("[launch.solve]", "[launch.solve]\ndebug.mode = \"server\"");
    launches.press("solve", DEBUG_MODE);
    assertContains(bot.message(), "needs CDT");
  }

  /** The builds fail, since the second would be a conflict if the first job were waiting by then. */
  private void asksBeforeASecondSubmission() throws Exception {
    edit(Files.readString(FILE), """
        [launch.solve]
        build.command = "echo building; until [ -e ../built ]; do sleep 0.1; done; false"
        program = "true"
        """);
    launches.press("solve", RUN_MODE);
    Composite console = bot.view(IConsoleConstants.ID_CONSOLE_VIEW);
    bot.sees(console, "building");
    launches.press("solve", RUN_MODE);
    bot.close(bot.shell("Submit solve"), "Submit Another");
    bot.sees(console, "[waiting for ");
    bot.screenshot("blocked");
    Files.createFile(Path.of("built"));
    bot.until("both builds to fail", () -> Stream.of(DebugPlugin.getDefault().getLaunchManager().getProcesses())
        .filter(job -> job.getLabel().contains("on local: failed")).count() == 2);
  }

  /** Launches come and go with the file and with their project, and neither takes any out of the file. */
  private void followsTheFile() throws Exception {
    String text = """
        [launch."wait/&"]
        manager = "cluster"
        program = "sleep"
        args = ["3600"]
        """;
    edit(Files.readString(FILE), text);
    bot.later(() -> Bot.window().notifyListeners(SWT.Activate, new Event()));
    bot.until("the file's launch", () -> launches.names().equals(List.of("wait__")));
    project.close(null);
    bot.until("no launch of a closed project", () -> launches.names().isEmpty());
    project.open(null);
    launches.named("wait__");
    assertEquals(text, Files.readString(FILE));
  }

  /** The Go test sees that the second job outlives Eclipse. */
  private void terminatesOneJobAndLeavesAnother() throws Exception {
    IProcess job = launches.start("wait__", RUN_MODE);
    job.getLaunch().terminate();
    launches.awaitEnd(job, "cancelled");
    IProcess left = launches.start("wait__", RUN_MODE);
    bot.until("the job to run", () -> left.getLabel().contains("running"));
  }

  private void runAs() {
    bot.later(() -> new Shortcut().launch(new StructuredSelection(project.getFile("pi.c")), RUN_MODE));
  }

  private void type(String label, String text) {
    bot.type(bot.field(dialog, label), text);
  }

  private void shows(String label, String text) {
    bot.until(label + " " + text, () -> Bot.textOf(dialog).contains(label + "\n" + text + "\n"));
  }

  /** Presses the button that comes next after a field, once it has one. */
  private void pressBeside(String label) {
    Control field = bot.field(dialog, label);
    bot.click(bot.until("the button of " + label, () -> Bot.all(dialog, Control.class)
        .dropWhile(control -> control != field).skip(1).findFirst().filter(Button.class::isInstance).orElse(null)));
  }

  private void choose(String title, String row) {
    Shell list = bot.shell(title);
    bot.click(bot.row(list, row));
    bot.close(list, "OK");
  }

  private void apply() {
    bot.click(bot.button(dialog, "Apply"));
  }

  private void isSaved() {
    bot.until("the file to have all changes", () -> !launches.hasChanges());
    bot.find(dialog, Button.class, "nothing to apply", apply -> apply.getText().equals("Appl&y") && !apply.isEnabled());
  }

  private void fileHas(String text) {
    bot.until(text + " in the file", () -> Files.readString(FILE).contains(text));
  }

  /** Edits the file as another program would, and as a whole, since the service may be reading it. */
  private static void edit(String old, String now) throws IOException {
    String text = Files.readString(FILE);
    assertContains(text, old);
    Path next = Files.writeString(Path.of("slipway.next"), text.replace(old, now));
    Files.move(next, FILE, StandardCopyOption.ATOMIC_MOVE);
  }
}
