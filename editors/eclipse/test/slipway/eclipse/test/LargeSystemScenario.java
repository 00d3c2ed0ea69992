package slipway.eclipse.test;

import static slipway.eclipse.test.Bot.assertEquals;

import java.util.List;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Canvas;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Event;
import org.eclipse.swt.widgets.Table;
import org.eclipse.swt.widgets.Text;
import slipway.eclipse.Protocol;
import slipway.eclipse.Service;
import slipway.eclipse.views.ClustersView;
import slipway.eclipse.views.SystemView;

/** The system view with 6,000 nodes and 20,000 jobs. It reads single rows, since reading all would fill them all. */
public final class LargeSystemScenario implements Scenario {
  @Override
  public void run(Bot bot) throws Exception {
    Service.get().await(Protocol.MANAGER_ADD, p -> {
      p.name = "large";
      p.definition = "large";
    }, null);
    ViewsScenario.openPerspective(bot);
    Composite system = bot.view(SystemView.ID);
    Table jobs = bot.find(system, Table.class);
    Canvas map = bot.find(system, Canvas.class, "the map", canvas -> canvas.getVerticalBar() != null);
    Text details = bot.find(system, Text.class, "the details", text -> (text.getStyle() & SWT.MULTI) != 0);
    Text filter = bot.find(system, Text.class, "the filter", text -> text.getMessage().equals("Filter"));
    bot.doubleClick(bot.row(bot.view(ClustersView.ID), "large"));
    bot.until("all jobs", () -> jobs.getItemCount() == 20_000);
    bot.ui(() -> {
      Bot.page().toggleZoom(Bot.page().findViewReference(SystemView.ID));
      return null;
    });
    bot.screenshot("large");

    for (int key : List.of(SWT.ARROW_RIGHT, SWT.ARROW_RIGHT, SWT.ARROW_LEFT, SWT.ARROW_RIGHT)) {
      Event press = new Event();
      press.keyCode = key;
      bot.later(() -> map.notifyListeners(SWT.KeyDown, press));
    }
    bot.sees(details, "Node c2\nState: busy");

    bot.click(bot.ui(() -> jobs.getItem(16)));
    bot.sees(details, "Job 17");
    bot.screenshot("large-selected");
    bot.click(bot.ui(() -> jobs.getColumn(0)));
    bot.click(bot.ui(() -> jobs.getColumn(0)));
    assertEquals("20000", bot.ui(() -> jobs.getItem(0).getText()));
    assertEquals("17", bot.ui(() -> jobs.getSelection()[0].getText()));
    bot.type(filter, "USER17");
    assertEquals(400, bot.ui(jobs::getItemCount));
    assertEquals("17", bot.ui(() -> jobs.getSelection()[0].getText()));
    bot.type(filter, "user18");
    assertEquals(0, bot.ui(jobs::getSelectionCount));
  }
}
