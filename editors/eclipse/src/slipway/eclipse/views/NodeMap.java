package slipway.eclipse.views;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.eclipse.swt.SWT;
import org.eclipse.swt.graphics.Color;
import org.eclipse.swt.graphics.GC;
import org.eclipse.swt.graphics.Point;
import org.eclipse.swt.graphics.Rectangle;
import org.eclipse.swt.widgets.Canvas;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Event;
import slipway.eclipse.Protocol.Node;

/** A cluster's nodes as tiles, as large as still fit. It is one widget, and draws only the tiles in sight. */
final class NodeMap {
  /** What fills a tile. */
  enum Measure { CORES, LOAD, MEMORY }

  private static final int GAP = 2;
  private static final int SMALLEST = 4;
  /** Below this size, a tile has no room for a wide gap or a frame. */
  private static final int SMALL = 12;
  private static final int LARGEST = 40;
  /** The opacity of a node's free part, and of the background that fades a large or a small tile. */
  private static final int PALE = 80;
  private static final int HAZE = 140;
  private static final int THICK_HAZE = 205;
  private static final int OPAQUE = 255;

  final Canvas canvas;

  private final Consumer<Node> onChosen;
  private List<Node> nodes = List.of();
  private Measure measure = Measure.CORES;
  private Set<String> highlighted = Set.of();
  private boolean stale;
  private String chosen;
  /** A tile's size with its gap, whether it has room for text, and how many are in a row. */
  private Point tile = new Point(LARGEST, LARGEST);
  private boolean named;
  private int columns = 1;

  NodeMap(Composite parent, Consumer<Node> onChosen) {
    this.onChosen = onChosen;
    canvas = new Canvas(parent, SWT.V_SCROLL | SWT.DOUBLE_BUFFERED);
    canvas.addListener(SWT.Paint, event -> paint(event.gc));
    canvas.addListener(SWT.Resize, event -> arrange());
    canvas.getVerticalBar().addListener(SWT.Selection, event -> canvas.redraw());
    canvas.addListener(SWT.MouseDown, event -> choose(indexAt(event)));
    canvas.addListener(SWT.KeyDown, this::move);
    canvas.addListener(SWT.Traverse, event -> event.doit = (event.keyCode & SWT.KEYCODE_BIT) == 0);
    canvas.addListener(SWT.MouseMove, event -> {
      int index = indexAt(event);
      canvas.setToolTipText(index < 0 ? null : Widgets.literal(nodes.get(index).description));
    });
  }

  void show(List<Node> all, boolean isStale) {
    nodes = all;
    stale = isStale;
    arrange();
  }

  void fillBy(Measure shown) {
    measure = shown;
    canvas.redraw();
  }

  /** Fades all other nodes, unless there are none to stand out. */
  void highlight(Set<String> names) {
    if (!names.equals(highlighted)) {
      nodes.stream().filter(node -> names.contains(node.name)).findFirst().map(nodes::indexOf).ifPresent(this::reveal);
    }
    highlighted = names;
    canvas.redraw();
  }

  /** Returns the node that the user has chosen, or null. */
  Node chosen() {
    return nodes.stream().filter(node -> node.name.equals(chosen)).findAny().orElse(null);
  }

  void chooseNone() {
    chosen = null;
    canvas.redraw();
  }

  private void arrange() {
    Rectangle area = canvas.getClientArea();
    GC gc = new GC(canvas);
    int longest = nodes.stream().mapToInt(node -> node.name.length()).max().orElse(0);
    Point text = gc.stringExtent("0".repeat(Math.max(longest, "128 / 128".length()) + 1));
    gc.dispose();
    tile = new Point(text.x + 2 * GAP, 2 * text.y + 5 * GAP);
    named = fits(area);
    for (int size = LARGEST; size >= SMALLEST && !fits(area); size--) {
      tile = new Point(size, size);
    }
    columns = Math.max(1, area.width / tile.x);
    int height = (nodes.size() + columns - 1) / columns * tile.y;
    canvas.getVerticalBar().setValues(top(), 0, Math.max(height, area.height), area.height, tile.y, area.height);
    canvas.redraw();
  }

  private boolean fits(Rectangle area) {
    return (area.width / tile.x) * (area.height / tile.y) >= nodes.size();
  }

  private int top() {
    return canvas.getVerticalBar().getSelection();
  }

  private int indexAt(Event event) {
    int index = (event.y + top()) / tile.y * columns + event.x / tile.x;
    return event.x >= 0 && event.y >= 0 && event.x / tile.x < columns && index < nodes.size() ? index : -1;
  }

  private void move(Event event) {
    int step = switch (event.keyCode) {
      case SWT.ARROW_LEFT -> -1;
      case SWT.ARROW_RIGHT -> 1;
      case SWT.ARROW_UP -> -columns;
      case SWT.ARROW_DOWN -> columns;
      default -> 0;
    };
    if (step == 0 || nodes.isEmpty()) {
      return;
    }
    int index = chosen() == null ? 0 : Math.max(0, Math.min(nodes.size() - 1, nodes.indexOf(chosen()) + step));
    reveal(index);
    choose(index);
  }

  private void reveal(int index) {
    int y = index / columns * tile.y;
    canvas.getVerticalBar().setSelection(Math.max(Math.min(top(), y), y + tile.y - canvas.getClientArea().height));
  }

  private void choose(int index) {
    chosen = index < 0 ? null : nodes.get(index).name;
    canvas.setFocus();
    canvas.redraw();
    onChosen.accept(chosen());
  }

  private void paint(GC gc) {
    int top = top();
    int end = Math.min(nodes.size(), ((top + canvas.getClientArea().height) / tile.y + 1) * columns);
    int gap = tile.x >= SMALL ? GAP : 1;
    for (int i = top / tile.y * columns; i < end; i++) {
      Rectangle box = new Rectangle(i % columns * tile.x, i / columns * tile.y - top, tile.x - gap, tile.y - gap);
      paint(gc, nodes.get(i), box);
    }
  }

  private void paint(GC gc, Node node, Rectangle box) {
    boolean standsOut = highlighted.contains(node.name);
    Color state = Colors.ofState(node.state);
    boolean isOut = state == Colors.RED || state == Colors.AMBER;
    gc.setAlpha(isOut ? OPAQUE : PALE);
    gc.setBackground(state);
    gc.fillRectangle(box);
    gc.setAlpha(OPAQUE);
    // A node that is draining keeps its colour above the jobs that still run there.
    int height = isOut ? box.height / 2 : box.height;
    paintUse(gc, node, new Rectangle(box.x, box.y + box.height - height, box.width, height));
    gc.setForeground(canvas.getForeground());
    if (named) {
      gc.drawString(node.name, box.x + 2 * GAP, box.y + GAP, true);
      gc.drawString(isOut ? node.state : caption(node), box.x + 2 * GAP, box.y + box.height / 2, true);
    }
    if (node.own) {
      int side = Math.max(2, Math.min(box.height / 3, 10));
      int right = box.x + box.width;
      gc.setBackground(canvas.getForeground());
      gc.fillPolygon(new int[] {right - side, box.y, right, box.y, right, box.y + side});
    }
    if (stale || !highlighted.isEmpty() && !standsOut) {
      gc.setAlpha(named ? HAZE : THICK_HAZE);
      gc.setBackground(canvas.getBackground());
      gc.fillRectangle(box);
    }
    if (standsOut && tile.x >= SMALL || node.name.equals(chosen)) {
      gc.setAlpha(OPAQUE);
      gc.drawRectangle(box.x, box.y, box.width - 1, box.height - 1);
    }
  }

  private void paintUse(GC gc, Node node, Rectangle box) {
    gc.setBackground(Colors.ofJob(""));
    gc.fillRectangle(box.x, box.y, (int) Math.round(box.width * Math.min(1, fraction(node))), box.height);
    if (measure != Measure.CORES || node.cores == null) {
      return;
    }
    double x = 0;
    for (var share : node.shares) {
      // Where the scheduler does not say how jobs share a node, they get equal parts of what is in use.
      double part = share.cores == null ? fraction(node) / node.shares.size() : share.cores / (double) node.cores;
      double end = Math.min(box.width, x + part * box.width);
      gc.setBackground(Colors.ofJob(share.job));
      gc.fillRectangle(box.x + (int) Math.round(x), box.y, (int) (Math.round(end) - Math.round(x)), box.height);
      x = end;
    }
  }

  private double fraction(Node node) {
    return switch (measure) {
      case CORES -> Objects.requireNonNullElse(node.usedFraction, 0.0);
      case LOAD -> node.load == null || node.cores == null ? 0 : node.load / node.cores;
      case MEMORY -> node.memoryFree == null || node.memory == null ? 0
          : Math.max(0, 1 - node.memoryFree / (double) node.memory);
    };
  }

  private String caption(Node node) {
    return switch (measure) {
      case CORES -> node.coresUsed == null || node.cores == null ? node.state : node.coresUsed + " / " + node.cores;
      case LOAD -> node.load == null ? "unknown" : String.format("%.2f", node.load);
      case MEMORY -> node.memoryFree == null || node.memory == null ? "unknown" : Words.percent(fraction(node), 1);
    };
  }
}
