package slipway.eclipse.views;

import java.util.List;
import org.eclipse.jface.action.Action;
import org.eclipse.ui.console.IConsole;
import org.eclipse.ui.console.IConsoleConstants;
import org.eclipse.ui.console.IConsolePageParticipant;
import org.eclipse.ui.part.IPageBookViewPage;

/** Puts the buttons that cancel a job and close its console on that console's toolbar. */
public final class ConsoleButtons implements IConsolePageParticipant {
  @Override
  public void init(IPageBookViewPage page, IConsole shown) {
    JobConsole console = (JobConsole) shown;
    Action close = Widgets.action("Close Console", "remove", () -> JobConsoles.close(console));
    for (Action button : List.of(console.actions.cancel, close)) {
      page.getSite().getActionBars().getToolBarManager().appendToGroup(IConsoleConstants.LAUNCH_GROUP, button);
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
