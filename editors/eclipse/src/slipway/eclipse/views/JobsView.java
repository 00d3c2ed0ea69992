package slipway.eclipse.views;

import java.time.Duration;
import java.util.List;
import org.eclipse.jface.action.IContributionManager;
import org.eclipse.jface.action.Separator;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.jface.util.Throttler;
import org.eclipse.swt.SWT;
import org.eclipse.swt.graphics.Color;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Label;
import org.eclipse.ui.part.ViewPart;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Job;

/** The view of the user's own jobs on all clusters. */
public final class JobsView extends ViewPart {
  public static final String ID = "slipway.eclipse.jobs";

  private static final Duration REDRAW = Duration.ofMillis(100);

  private final JobActions actions = new JobActions();
  private Rows<Job> rows;
  private Label note;

  @Override
  public void createPartControl(Composite parent) {
    GridLayoutFactory.fillDefaults().applyTo(parent);
    rows = new Rows<>(parent, SWT.MULTI, job -> job.id);
    rows.text("Name", 16, Words::name);
    rows.text("State", 26, job -> Words.join(". ", job.summary, job.check == null ? null : job.check.summary));
    rows.text("Cluster", 9, job -> job.manager);
    rows.time("Submitted", job -> job.submitted);
    rows.time("Started", job -> job.started);
    rows.time("Ended", job -> job.ended);
    rows.text("Nodes", 12, job -> Words.nodes(job.nodes));
    rows.text("Id", 10, job -> job.id);
    rows.text("Scheduler's id", 14, job -> job.within == null ? job.nativeId : "in " + job.within);
    rows.dots(JobsView::colorOf);
    rows.on(SWT.DefaultSelection, JobConsoles::show);
    rows.onSelection(this::describe);
    note = Widgets.note(parent);
    var buttons =
        List.of(actions.console, actions.profile, actions.hold, actions.release, actions.cancel, actions.forget);
    buttons.forEach(getViewSite().getActionBars().getToolBarManager()::add);
    IContributionManager menu = rows.menu();
    buttons.forEach(menu::add);
    menu.add(new Separator());
    List.of(actions.suspend, actions.resume, actions.rerun, actions.rerunFailed).forEach(menu::add);
    Jobs.ALL.onChange(new Throttler(parent.getDisplay(), REDRAW, this::draw)::throttledExec).closeWith(parent);
    Jobs.ALL.load();
    draw();
  }

  @Override
  public void setFocus() {
    rows.table.setFocus();
  }

  private void draw() {
    if (!rows.table.isDisposed()) {
      rows.show(Jobs.ALL.list());
    }
  }

  private void describe(List<Job> selection) {
    actions.select(selection);
    String explanation = selection.size() == 1 ? selection.get(0).explanation : null;
    Widgets.say(note, Words.join("\n", Jobs.ALL.problem(), explanation));
  }

  private static Color colorOf(Job job) {
    boolean isSuspect = job.state.equals(Protocol.JobState.COMPLETED) && job.exitStatus != 0;
    return job.stale || isSuspect ? Colors.AMBER : Colors.ofState(job.state);
  }
}
