package slipway.eclipse.views;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.eclipse.jface.action.IContributionManager;
import org.eclipse.jface.action.MenuManager;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.PixelConverter;
import org.eclipse.swt.SWT;
import org.eclipse.swt.graphics.Color;
import org.eclipse.swt.graphics.Point;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Table;
import org.eclipse.swt.widgets.TableColumn;
import org.eclipse.swt.widgets.TableItem;

/**
 * A table that sorts and filters, and fills only the rows in sight. It keeps the selection by the rows' keys, so an
 * update never moves it to another job.
 */
final class Rows<T> {
  final Table table;

  private final Function<T, Object> key;
  private final List<Function<T, String>> cells = new ArrayList<>();
  private final List<Function<T, String>> searched = new ArrayList<>();
  private final Signal<List<T>> selected = new Signal<>();
  private Function<T, Color> dot = row -> null;
  private List<T> all = List.of();
  private List<T> shown = List.of();
  private UnaryOperator<List<T>> order = UnaryOperator.identity();
  private String wanted = "";

  Rows(Composite parent, int style, Function<T, Object> key) {
    this.key = key;
    table = new Table(parent, style | SWT.VIRTUAL | SWT.FULL_SELECTION);
    table.setHeaderVisible(true);
    GridDataFactory.fillDefaults().grab(true, true).hint(0, 0).applyTo(table);
    table.addListener(SWT.SetData, event -> {
      // GTK also asks for a row that it has just removed, which has no index.
      if (event.index >= 0) {
        fill((TableItem) event.item, shown.get(event.index));
      }
    });
    table.addListener(SWT.Selection, event -> selected.send(selection()));
    table.addListener(SWT.MouseMove,
        event -> table.setToolTipText(Widgets.literal(textAt(new Point(event.x, event.y)))));
  }

  /** Adds a column of text, which the filter searches. Widths are in characters. */
  void text(String title, int width, Function<T, String> cell) {
    text(title, width, cell, cell);
  }

  void text(String title, int width, Function<T, String> cell, Function<T, String> sortedAs) {
    searched.add(cell);
    column(title, width, SWT.LEFT, cell, sortedAs);
  }

  /** Adds a column that sorts by a value, which is null where it is unknown. */
  <V extends Comparable<V>> void value(String title, int width, Function<T, V> value, Function<V, String> spell) {
    column(title, width, SWT.RIGHT, ifKnown(value, spell), value);
  }

  void time(String title, Function<T, String> stamp) {
    column(title, 11, SWT.LEFT, stamp.andThen(Words::time), stamp);
  }

  /** Adds a column of durations as the service spells them, such as 2h0m0s, which it shortens to 2h. */
  void duration(String title, Function<T, String> spelled) {
    Function<T, Duration> length = ifKnown(spelled, text -> Duration.parse("PT" + text));
    column(title, 7, SWT.RIGHT, ifKnown(spelled, text -> text.replaceFirst("(?<=[hm])(0m)?0s$", "")), length);
  }

  private <V extends Comparable<V>> void column(String title, int width, int align, Function<T, String> cell,
      Function<T, V> value) {
    cells.add(cell);
    TableColumn column = new TableColumn(table, align);
    column.setText(title);
    column.setWidth(new PixelConverter(table).convertWidthInCharsToPixels(width + 2));
    column.addListener(SWT.Selection, event -> {
      boolean down = table.getSortColumn() == column && table.getSortDirection() == SWT.UP;
      table.setSortColumn(column);
      table.setSortDirection(down ? SWT.DOWN : SWT.UP);
      order = rows -> sorted(rows, value, down);
      show(all);
    });
  }

  /** Gives each row a dot of a colour, or none for null. */
  void dots(Function<T, Color> color) {
    dot = color;
  }

  /** Listens for the selected rows, which come again after each update. */
  void onSelection(Consumer<List<T>> listener) {
    selected.listen(listener);
  }

  /** Listens for an event of the table, such as a double click, with the row that is then selected. */
  void on(int event, Consumer<T> listener) {
    table.addListener(event, ignored -> selection().stream().findFirst().ifPresent(listener));
  }

  IContributionManager menu() {
    MenuManager menu = new MenuManager();
    table.setMenu(menu.createContextMenu(table));
    return menu;
  }

  List<T> selection() {
    return IntStream.of(table.getSelectionIndices()).mapToObj(shown::get).toList();
  }

  void filter(String text) {
    wanted = text.strip().toLowerCase(Locale.ROOT);
    show(all);
  }

  void show(List<T> rows) {
    Set<Object> keys = selection().stream().map(key).collect(Collectors.toSet());
    List<T> next = order.apply(rows.stream().filter(this::matches).toList());
    // The table may ask for any row that it has while its count changes.
    table.setItemCount(Math.min(shown.size(), next.size()));
    all = rows;
    shown = next;
    table.setItemCount(shown.size());
    table.clearAll();
    table.deselectAll();
    table.select(IntStream.range(0, shown.size()).filter(i -> keys.contains(key.apply(shown.get(i)))).toArray());
    selected.send(selection());
  }

  /** Works out each row's value once, and not for each comparison. */
  private <V extends Comparable<V>> List<T> sorted(List<T> rows, Function<T, V> value, boolean down) {
    Comparator<V> up = Comparator.naturalOrder();
    Comparator<V> direction = Comparator.nullsLast(down ? up.reversed() : up);
    List<V> values = rows.stream().map(value).toList();
    return IntStream.range(0, rows.size()).boxed().sorted(Comparator.comparing(values::get, direction)).map(rows::get)
        .toList();
  }

  private <V, R> Function<T, R> ifKnown(Function<T, V> value, Function<V, R> next) {
    return row -> Optional.ofNullable(value.apply(row)).map(next).orElse(null);
  }

  /** Returns the whole text of a cell, which its column may cut short. */
  private String textAt(Point point) {
    TableItem item = table.getItem(point);
    return item == null ? null : IntStream.range(0, cells.size()).filter(i -> item.getBounds(i).contains(point))
        .mapToObj(item::getText).findAny().orElse(null);
  }

  private boolean matches(T row) {
    return wanted.isEmpty() || searched.stream().map(cell -> cell.apply(row))
        .anyMatch(text -> text != null && text.toLowerCase(Locale.ROOT).contains(wanted));
  }

  private void fill(TableItem item, T row) {
    // A second line would make every row higher.
    item.setText(cells.stream().map(cell -> Objects.requireNonNullElse(cell.apply(row), "").replaceAll("\\R", " "))
        .toArray(String[]::new));
    Color color = dot.apply(row);
    item.setImage(color == null ? null : Colors.dot(color));
  }
}
