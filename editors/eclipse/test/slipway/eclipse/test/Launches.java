package slipway.eclipse.test;

import static slipway.eclipse.test.Bot.assertContains;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.debug.core.DebugPlugin;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.debug.core.ILaunchManager;
import org.eclipse.debug.core.model.IProcess;
import org.eclipse.debug.ui.DebugUITools;
import org.eclipse.jface.viewers.StructuredSelection;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.CTabFolder;
import org.eclipse.swt.custom.CTabItem;
import org.eclipse.swt.widgets.Event;
import org.eclipse.swt.widgets.Shell;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.views.Submissions;

/** The steps that the scenarios of launches share. */
final class Launches {
  private final ILaunchManager manager = DebugPlugin.getDefault().getLaunchManager();
  private final Bot bot;

  Launches(Bot bot) {
    this.bot = bot;
  }

  static void addCluster(Bot bot) throws CoreException {
    Service.get().await(Protocol.MANAGER_ADD, p -> {
      p.name = "cluster";
      p.definition = "slurm";
      p.host = "forge";
      p.sshConfig = bot.property("sshConfig");
    }, null);
  }

  List<String> names() throws CoreException {
    return Stream.of(manager.getLaunchConfigurations()).map(ILaunchConfiguration::getName).sorted().toList();
  }

  /** Whether a configuration holds changes that have been applied, and are not in the file yet. */
  boolean hasChanges() throws CoreException {
    for (ILaunchConfiguration configuration : manager.getLaunchConfigurations()) {
      if (configuration.hasAttribute("slipway.eclipse.changes")) {
        return true;
      }
    }
    return false;
  }

  ILaunchConfiguration named(String name) {
    return bot.until("the configuration " + name, () -> Stream.of(manager.getLaunchConfigurations())
        .filter(configuration -> configuration.getName().equals(name)).findFirst().orElse(null));
  }

  /** Opens the dialog of a mode on a configuration. */
  Shell open(String name, String mode) {
    ILaunchConfiguration configuration = named(name);
    bot.later(() -> DebugUITools.openLaunchConfigurationDialogOnGroup(Bot.window(),
        new StructuredSelection(configuration), DebugUITools.getLaunchGroup(configuration, mode).getIdentifier()));
    return dialog(mode);
  }

  Shell dialog(String mode) {
    Shell dialog = bot.shell(Character.toUpperCase(mode.charAt(0)) + mode.substring(1) + " Configurations");
    bot.field(dialog, "Program:");
    return dialog;
  }

  void tab(Shell dialog, String name) {
    CTabFolder folder = bot.find(dialog, CTabFolder.class);
    bot.ui(() -> {
      CTabItem tab = Stream.of(folder.getItems()).filter(item -> item.getText().equals(name)).findFirst().orElseThrow();
      folder.setSelection(tab);
      Event selection = new Event();
      selection.item = tab;
      folder.notifyListeners(SWT.Selection, selection);
      return null;
    });
  }

  /** Launches a configuration as the toolbar does, and too late for the second click of a double click. */
  void press(String name, String mode) {
    Instant apart = Instant.now().plus(Submissions.DOUBLE_CLICK);
    bot.until("the time of a double click to pass", () -> Instant.now().isAfter(apart));
    ILaunchConfiguration configuration = named(name);
    bot.later(() -> DebugUITools.launch(configuration, mode));
  }

  IProcess start(String name, String mode) {
    return next(() -> press(name, mode));
  }

  /** Returns the process of the job that some steps launch. */
  IProcess next(Runnable steps) {
    List<IProcess> before = List.of(manager.getProcesses());
    steps.run();
    return bot.until("a job's process", () -> Stream.of(manager.getProcesses())
        .filter(process -> !before.contains(process)).findFirst().orElse(null));
  }

  void awaitEnd(IProcess job, String state) {
    bot.until("the job to be " + state, job.getLaunch()::isTerminated);
    assertContains(job.getLabel(), state);
  }

  static Protocol.Job jobOf(IProcess process) throws CoreException {
    return Service.get().await(Protocol.JOB_GET, p -> p.id = process.getLabel().split(" ")[1], null);
  }
}
