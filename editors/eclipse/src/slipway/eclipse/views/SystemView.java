package slipway.eclipse.views;

import com.google.gson.JsonPrimitive;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.eclipse.jface.action.Action;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.jface.layout.RowLayoutFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.CLabel;
import org.eclipse.swt.custom.CTabFolder;
import org.eclipse.swt.custom.SashForm;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.ui.IPartListener2;
import org.eclipse.ui.IWorkbenchPartReference;
import org.eclipse.ui.part.ViewPart;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Manager;
import slipway.eclipse.Protocol.Queue;
import slipway.eclipse.Protocol.SystemJob;
import slipway.eclipse.Protocol.SystemUpdate;
import slipway.eclipse.Service;

/** The view of one cluster: the map of its nodes, everybody's jobs, and its queues. */
public final class SystemView extends ViewPart implements IPartListener2 {
  public static final String ID = "slipway.eclipse.system";

  private final JobActions actions = new JobActions();
  private final Action track = Widgets.action("Track in Jobs View", "add", this::track);
  private final Action refresh = Widgets.action("Connect and Refresh", "refresh", this::refresh);
  private Watch watch;
  private Combo clusters;
  private Label totals;
  private Label note;
  private Composite legend;
  private NodeMap map;
  private Details details;
  private Button ownOnly;
  private Rows<SystemJob> jobs;
  private Rows<Queue> queues;
  /** The cluster that the user has chosen, or null. */
  private String chosen;
  private boolean visible = true;

  /** Shows a cluster, and logs in if need be. */
  static void open(String name) {
    ((SystemView) Widgets.showView(ID)).choose(name);
  }

  @Override
  public void createPartControl(Composite parent) {
    GridLayoutFactory.fillDefaults().spacing(0, 2).applyTo(parent);
    Composite bar = Widgets.bar(parent, 3);
    clusters = new Combo(bar, SWT.READ_ONLY);
    clusters.setToolTipText("Cluster");
    clusters.addListener(SWT.Selection, event -> choose(clusters.getText()));
    Combo measure = new Combo(bar, SWT.READ_ONLY);
    measure.setItems("Cores by job", "Load", "Memory in use");
    measure.setToolTipText("What fills a node");
    measure.select(0);
    measure.addListener(SWT.Selection, event -> map.fillBy(NodeMap.Measure.values()[measure.getSelectionIndex()]));
    totals = Widgets.note(bar);
    note = Widgets.note(parent);
    SashForm halves = new SashForm(parent, SWT.VERTICAL);
    GridDataFactory.fillDefaults().grab(true, true).applyTo(halves);
    createMap(halves);
    createTables(halves);

    List.of(actions.hold, actions.release, actions.cancel, refresh)
        .forEach(getViewSite().getActionBars().getToolBarManager()::add);
    List.of(actions.console, actions.hold, actions.release, actions.cancel, track).forEach(jobs.menu()::add);
    watch = new Watch(parent, this::draw);
    Clusters.ALL.onChange(this::reconcile).closeWith(parent);
    Jobs.ALL.onChange(this::enableActions).closeWith(parent);
    getSite().getPage().addPartListener(this);
    parent.addDisposeListener(event -> getSite().getPage().removePartListener(this));
    Clusters.ALL.load();
    Jobs.ALL.load();
    reconcile();
  }

  private void createMap(Composite parent) {
    SashForm sides = new SashForm(parent, SWT.HORIZONTAL);
    Composite left = new Composite(sides, SWT.NONE);
    GridLayoutFactory.fillDefaults().margins(4, 0).spacing(0, 0).applyTo(left);
    map = new NodeMap(left, node -> {
      jobs.table.deselectAll();
      describe();
    });
    GridDataFactory.fillDefaults().grab(true, true).applyTo(map.canvas);
    legend = new Composite(left, SWT.NONE);
    RowLayoutFactory.fillDefaults().applyTo(legend);
    GridDataFactory.fillDefaults().grab(true, false).hint(0, SWT.DEFAULT).applyTo(legend);
    details = new Details(sides);
    sides.setWeights(2, 1);
  }

  private void createTables(Composite parent) {
    CTabFolder tabs = Widgets.tabs(parent);
    jobs = new Rows<>(tabs, SWT.MULTI, job -> job.key);
    // Of two ids, the shorter comes first.
    jobs.text("Job", 9, job -> job.key, job -> (char) job.nativeId.length() + job.key);
    jobs.text("Name", 12, job -> job.name);
    jobs.text("User", 8, job -> job.user);
    jobs.text("State", 18, job -> job.reason == null ? job.state : job.state + " (" + job.reason + ")");
    jobs.text("Queue", 7, job -> job.queue);
    jobs.value("Nodes", 6, job -> job.nodes.isEmpty() ? null : job.nodes.size(), Words::number);
    jobs.value("Cores", 6, job -> job.cores, Words::number);
    jobs.duration("Limit", job -> job.walltime);
    jobs.time("Submitted", job -> job.submitted);
    jobs.time("Started", job -> job.started);
    jobs.time("Expected", job -> job.expectedStart);
    jobs.dots(job -> job.nodes.isEmpty() ? Colors.GREY : Colors.ofJob(job.key));
    jobs.onSelection(selection -> describe());
    jobs.on(SWT.DefaultSelection, job -> actions.showConsole());
    Widgets.tab(tabs, "Jobs", jobs.table);

    queues = new Rows<>(tabs, SWT.SINGLE, queue -> queue.name);
    queues.text("Queue", 20, queue -> queue.default_ ? queue.name + " (default)" : queue.name);
    queues.text("State", 10, queue -> queue.state);
    queues.duration("Limit", queue -> queue.maxWalltime);
    queues.value("Running", 9, queue -> queue.running, Words::number);
    queues.value("Queued", 9, queue -> queue.queued, Words::number);
    Widgets.tab(tabs, "Queues", queues.table);

    Composite corner = new Composite(tabs, SWT.NONE);
    GridLayoutFactory.fillDefaults().numColumns(2).applyTo(corner);
    ownOnly = new Button(corner, SWT.CHECK);
    ownOnly.setText("Only mine");
    ownOnly.addListener(SWT.Selection, event -> draw());
    Widgets.filter(corner, jobs, queues);
    tabs.setTopRight(corner);
    tabs.setTabHeight(corner.computeSize(SWT.DEFAULT, SWT.DEFAULT).y);
  }

  @Override
  public void setFocus() {
    jobs.table.getParent().setFocus();
  }

  @Override
  public void partVisible(IWorkbenchPartReference part) {
    setVisible(part, true);
  }

  @Override
  public void partHidden(IWorkbenchPartReference part) {
    setVisible(part, false);
  }

  private void setVisible(IWorkbenchPartReference part, boolean isVisible) {
    if (part.getPart(false) == this) {
      visible = isVisible;
      reconcile();
    }
  }

  private void choose(String name) {
    chosen = name;
    jobs.table.deselectAll();
    map.chooseNone();
    reconcile();
    if (Clusters.ALL.find(name).filter(Clusters::isRunning).isEmpty()) {
      Clusters.connect(name);
    }
  }

  /** Returns the chosen cluster, or else the first that the user has added. It is null while none is known. */
  private Manager manager() {
    return Clusters.ALL.find(chosen)
        .or(() -> Clusters.ALL.list().stream().min(Comparator.comparing(each -> each.name.equals(ClustersView.LOCAL))))
        .orElse(null);
  }

  /** Watches the cluster while it is in sight. A watch would log in by itself, so it begins only on one that runs. */
  private void reconcile() {
    Manager manager = manager();
    String[] names = Clusters.ALL.list().stream().map(each -> each.name).toArray(String[]::new);
    if (!List.of(names).equals(List.of(clusters.getItems()))) {
      clusters.setItems(names);
      clusters.requestLayout();
    }
    clusters.select(manager == null ? -1 : clusters.indexOf(manager.name));
    refresh.setEnabled(manager != null);
    if (manager != null && visible && Clusters.isRunning(manager)) {
      watch.start(manager.name);
    } else if (manager == null || !visible || !watch.isOf(manager.name)
        || manager.state.equals(Protocol.ManagerState.STOPPED)) {
      watch.stop();
    }
    draw();
  }

  private void refresh() {
    if (Clusters.isRunning(manager())) {
      watch.renew();
    } else {
      Clusters.connect(manager().name);
    }
  }

  private void draw() {
    Manager manager = manager();
    SystemUpdate system = watch.of(clusters.getText());
    String problem = manager == null ? Clusters.ALL.problem() : problemOf(manager, system);
    note.setForeground(system.name == null ? null : Colors.RED);
    Widgets.say(note, problem);
    map.show(system.nodes, problem != null);
    queues.show(system.queues);
    jobs.show(ownOnly.getSelection() ? system.jobs.stream().filter(job -> job.own).toList() : system.jobs);
    summarize(system);
  }

  private String problemOf(Manager manager, SystemUpdate system) {
    if (watch.isOf(manager.name) && (watch.problem() != null || Clusters.isRunning(manager))) {
      return watch.problem();
    }
    String state = manager.state.equals(Protocol.ManagerState.STARTING) ? "Connecting…" : "Not connected.";
    return Words.join(" ", state, system.name == null ? null : "This is the last that is known.", manager.error);
  }

  private void summarize(SystemUpdate system) {
    for (Control key : legend.getChildren()) {
      key.dispose();
    }
    var summary = system.summary;
    if (summary == null) {
      Widgets.say(totals, null);
      return;
    }
    Widgets.say(totals, summary.text);
    for (var count : summary.states) {
      CLabel key = new CLabel(legend, SWT.NONE);
      key.setImage(Colors.dot(Colors.ofState(count.state)));
      key.setText(Words.number(count.nodes) + " " + count.state);
    }
    if (summary.ownNodes > 0) {
      new CLabel(legend, SWT.NONE).setText("◥ " + Words.number(summary.ownNodes) + " with your jobs");
    }
    legend.getParent().layout(true, true);
  }

  /** Shows the nodes and the details of what is selected. */
  private void describe() {
    List<SystemJob> selection = jobs.selection();
    map.highlight(selection.stream().flatMap(job -> job.nodes.stream()).collect(Collectors.toSet()));
    if (!selection.isEmpty()) {
      map.chooseNone();
    }
    // Asking for a job's details would log in again after a logout.
    if (selection.size() == 1 && watch.isOf(clusters.getText())) {
      details.show(clusters.getText(), selection.get(0));
    } else if (map.chosen() != null) {
      details.show(map.chosen());
    } else {
      details.showNothing();
    }
    enableActions();
  }

  private void enableActions() {
    actions.select(jobs.selection().stream().map(job -> Jobs.ALL.get(job.id)).filter(Objects::nonNull)
        .distinct().toList());
    track.setEnabled(!untracked().isEmpty());
  }

  private List<String> untracked() {
    return jobs.selection().stream().filter(job -> job.own && job.id == null).map(job -> job.nativeId)
        .distinct().toList();
  }

  private void track() {
    for (String nativeId : untracked()) {
      Service.get().run("Looking for job " + nativeId, Protocol.JOB_ADOPT, p -> {
        p.manager = clusters.getText();
        p.nativeId = new JsonPrimitive(nativeId);
      }).thenRun(watch::renew);
    }
  }
}
