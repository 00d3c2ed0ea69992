package slipway.eclipse.views;

import java.io.File;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.CTabFolder;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Text;
import org.eclipse.ui.part.ViewPart;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.HotLine;
import slipway.eclipse.Protocol.Job;
import slipway.eclipse.Protocol.ProfileReport;
import slipway.eclipse.Protocol.RegionReport;
import slipway.eclipse.Service;
import slipway.eclipse.ServiceException;

/** The view of where a job's time went. Selecting a region or a line shows its source. */
public final class ProfileView extends ViewPart {
  public static final String ID = "slipway.eclipse.profile";

  private static final int MAX_IMBALANCES = 3;

  private Combo metric;
  private Text rank;
  private Text task;
  private Label overview;
  private Label note;
  private Rows<RegionReport> regions;
  private Rows<HotLine> lines;
  private Job job;
  private List<Protocol.Metric> metrics = List.of();
  private ProfileReport report;
  private CompletableFuture<ProfileReport> reading = new CompletableFuture<>();

  static void open(Job job) {
    ((ProfileView) Widgets.showView(ID)).show(job);
  }

  @Override
  public void createPartControl(Composite parent) {
    GridLayoutFactory.fillDefaults().spacing(0, 2).applyTo(parent);
    Composite bar = Widgets.bar(parent, 5);
    metric = new Combo(bar, SWT.READ_ONLY);
    metric.setToolTipText("Metric");
    metric.addListener(SWT.Selection, event -> read());
    rank = numberField(bar, "All ranks");
    task = numberField(bar, "Task");
    task.setVisible(false);
    GridDataFactory.fillDefaults().grab(true, false).applyTo(new Label(bar, SWT.NONE));
    overview = Widgets.note(parent);
    CTabFolder tabs = Widgets.tabs(parent);
    createRegions(tabs);
    createLines(tabs);
    Widgets.filter(bar, regions, lines);
    note = Widgets.note(parent);
    Widgets.say(overview, "Profile a launch, or choose Show Profile for a job in the Jobs view.");
    parent.addDisposeListener(event -> reading.cancel(true));
  }

  private Text numberField(Composite bar, String hint) {
    Text field = new Text(bar, SWT.BORDER);
    field.setMessage(hint);
    field.setToolTipText("Type a number, and press Enter");
    field.setTextLimit(9);
    GridDataFactory.swtDefaults().hint(70, SWT.DEFAULT).applyTo(field);
    field.addVerifyListener(event -> event.doit = event.text.matches("\\d*"));
    field.addListener(SWT.DefaultSelection, event -> read());
    return field;
  }

  private void createRegions(CTabFolder tabs) {
    regions = new Rows<>(tabs, SWT.SINGLE, region -> region.id);
    regions.text("Region", 22, region -> region.name);
    regions.text("Source", 18, region -> region.file == null ? shortPlace(region.group, null)
        : shortPlace(region.file, region.line));
    regions.value("Share", 7, region -> region.exclusive, value -> Words.percent(value, report.total));
    regions.value("Self", 9, region -> region.exclusive, this::amount);
    regions.value("With callees", 12, region -> region.inclusive, this::amount);
    regions.value("Calls", 9, region -> region.calls, Words::number);
    regions.value("Imbalance", 10, region -> report.ranks > 1 ? region.imbalance : null,
        part -> Words.percent(part, 1));
    regions.on(SWT.Selection, region -> Widgets.say(note,
        region.file == null ? region.name + " has no source." : Sources.open(region.file, region.line)));
    Widgets.tab(tabs, "Regions", regions.table);
  }

  private void createLines(CTabFolder tabs) {
    lines = new Rows<>(tabs, SWT.SINGLE, line -> Words.place(line.file, line.line));
    lines.text("Line", 18, line -> shortPlace(line.file, line.line));
    lines.value("Share", 7, line -> line.exclusive, value -> Words.percent(value, report.total));
    lines.value("Self", 9, line -> line.exclusive, this::amount);
    lines.value("With callees", 12, line -> line.inclusive, this::amount);
    lines.text("Text", 40, line -> line.changed ? "(the file has changed since the run)" : line.text);
    lines.on(SWT.Selection, line -> Widgets.say(note, Sources.open(line.file, line.line)));
    Widgets.tab(tabs, "Hottest Lines", lines.table);
  }

  @Override
  public void setFocus() {
    regions.table.getParent().setFocus();
  }

  private void show(Job profiled) {
    job = profiled;
    metrics = List.of();
    metric.removeAll();
    rank.setText("");
    task.setText("");
    task.setVisible(!job.tasks.isEmpty());
    read();
  }

  /** Empties the tables first, so that they never have the numbers of another rank or job than the one named. */
  private void read() {
    if (job == null) {
      return;
    }
    reading.cancel(true);
    regions.show(List.of());
    lines.show(List.of());
    Widgets.say(note, null);
    Widgets.say(overview, "Reading the profile of " + Words.name(job) + "…");
    reading = Service.get().call(Protocol.PROFILE_REPORT, p -> {
      p.id = job.id;
      p.metric = metric.getSelectionIndex() < 0 ? null : metrics.get(metric.getSelectionIndex()).name;
      p.rank = rank.getText().isEmpty() ? null : Long.valueOf(rank.getText());
      p.task = task.getText().isEmpty() ? null : Long.valueOf(task.getText());
    });
    reading.whenComplete((answer, failure) -> {
      if (failure == null) {
        draw(answer);
      } else if (failure instanceof ServiceException refusal) {
        Widgets.say(overview, Words.name(job) + ": " + refusal.getMessage());
      }
    });
  }

  private void draw(ProfileReport answer) {
    report = answer;
    metrics = report.metrics;
    metric.setItems(metrics.stream().map(each -> each.aliases.isEmpty() ? each.name : each.aliases.get(0))
        .toArray(String[]::new));
    metric.select(metrics.stream().map(each -> each.name).toList().indexOf(report.metric));
    metric.requestLayout();
    String ranks = rank.getText().isEmpty() ? Words.count(report.ranks, "rank") : "rank " + rank.getText();
    String head = Words.join(" · ", Words.name(job) + " (" + job.id + ")", report.tool, ranks,
        amount(report.total) + " in all", split(report.split));
    var imbalances = report.imbalances.stream().limit(MAX_IMBALANCES).map(imbalance -> imbalance.summary);
    Widgets.say(overview, Stream.of(Stream.of(head), imbalances, report.warnings.stream()).flatMap(part -> part)
        .collect(Collectors.joining("\n")));
    regions.show(report.regions);
    lines.show(report.hottest);
  }

  private String split(Protocol.TimeSplit split) {
    return split == null ? null : Words.percent(split.computing, report.total) + " computing, "
        + Words.percent(split.mpi, report.total) + " MPI, " + Words.percent(split.io, report.total) + " I/O";
  }

  private String amount(double value) {
    return Words.amount(value, report.unit);
  }

  private static String shortPlace(String path, Long line) {
    return path == null ? null : Words.place(new File(path).getName(), line);
  }
}
