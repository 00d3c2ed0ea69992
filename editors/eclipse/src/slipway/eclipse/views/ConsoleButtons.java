package slipway.eclipse.views;

import org.eclipse.jface.action.Action;
import org.eclipse.jface.action.IToolBarManager;
import org.eclipse.jface.dialogs.InputDialog;
import org.eclipse.jface.window.Window;
import org.eclipse.ui.console.IConsole;
import org.eclipse.ui.console.IConsoleConstants;
import org.eclipse.ui.console.IConsolePageParticipant;
import org.eclipse.ui.part.IPageBookViewPage;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Job;
import slipway.eclipse.Service;
import slipway.eclipse.Ui;

/** Puts the buttons that type into a job, cancel it and close its console on that console's toolbar. */
public final class ConsoleButtons implements IConsolePageParticipant {
  @Override
  public void init(IPageBookViewPage page, IConsole shown) {
    JobConsole console = (JobConsole) shown;
    Action close = Widgets.action("Close Console", "remove", () -> JobConsoles.close(console));
    IToolBarManager toolbar = page.getSite().getActionBars().getToolBarManager();
    if (console.job().interactive) {
      toolbar.appendToGroup(IConsoleConstants.LAUNCH_GROUP,
          Widgets.action("Type a Line…", "login", () -> typeInto(console.job())));
    }
    toolbar.appendToGroup(IConsoleConstants.LAUNCH_GROUP, console.actions.cancel);
    toolbar.appendToGroup(IConsoleConstants.LAUNCH_GROUP, close);
  }

  /** The job's terminal echoes the line, so the console does not take keys itself. */
  private static void typeInto(Job job) {
    String prompt = Widgets.literal("A line for " + Words.name(job) + ":");
    InputDialog dialog = new InputDialog(Ui.shell(), "Type a Line", prompt, "", null);
    if (dialog.open() == Window.OK) {
      Service.get().run("Typing into " + Words.name(job), Protocol.JOB_INPUT, p -> {
        p.id = job.id;
        p.text = dialog.getValue() + "\n";
      });
    }
  }

  @Override
  public <T> T getAdapter(Class<T> type) {
    return null;
  }

  @Override
  public void activated() {}

  @Override
  public void deactivated() {}

  @Override
  public void dispose() {}
}
