package slipway.eclipse.test;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.core.resources.IProject;
import org.eclipse.core.resources.IProjectDescription;
import org.eclipse.core.resources.ResourcesPlugin;
import org.eclipse.core.runtime.CoreException;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.CLabel;
import org.eclipse.swt.custom.StyledText;
import org.eclipse.swt.graphics.GC;
import org.eclipse.swt.graphics.Image;
import org.eclipse.swt.graphics.ImageData;
import org.eclipse.swt.graphics.ImageLoader;
import org.eclipse.swt.graphics.Rectangle;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Display;
import org.eclipse.swt.widgets.Event;
import org.eclipse.swt.widgets.Item;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Link;
import org.eclipse.swt.widgets.Menu;
import org.eclipse.swt.widgets.MenuItem;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.swt.widgets.Table;
import org.eclipse.swt.widgets.TableItem;
import org.eclipse.swt.widgets.Text;
import org.eclipse.swt.widgets.ToolBar;
import org.eclipse.swt.widgets.Tree;
import org.eclipse.swt.widgets.TreeItem;
import org.eclipse.swt.widgets.Widget;
import org.eclipse.ui.IViewPart;
import org.eclipse.ui.IWorkbenchPage;
import org.eclipse.ui.PlatformUI;

/**
 * Drives real widgets from a scenario's thread. Whatever looks for a widget waits until it is there. The static methods
 * that read widgets are for the UI thread: use them within {@link #ui} and {@link #until}.
 */
public final class Bot {
  /** Bounds every wait, so that a fault fails the test and does not hang it. */
  private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience"));
  private static final long POLL_MILLIS = 50;

  private final Display display = PlatformUI.getWorkbench().getDisplay();

  Bot() {}

  void prepareWindow() {
    ui(() -> {
      window().setBounds(display.getBounds());
      window().forceActive();
      return null;
    });
  }

  public static void assertEquals(Object expected, Object actual) {
    if (!Objects.equals(expected, actual)) {
      throw new AssertionError("expected <" + expected + ">, but found <" + actual + ">");
    }
  }

  public static void assertContains(String text, String part) {
    if (!text.contains(part)) {
      throw new AssertionError("expected <" + part + "> in <" + text + ">");
    }
  }

  /** Returns what the Go test has passed under a name. */
  public String property(String name) {
    return Objects.requireNonNull(System.getProperty(name), name);
  }

  /** Runs a task on the UI thread, and returns its result. It must open no modal dialog. */
  public <T> T ui(Callable<T> task) {
    FutureTask<T> result = new FutureTask<>(task);
    display.asyncExec(result);
    try {
      return result.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException | InterruptedException | TimeoutException failure) {
      throw new AssertionError("a task on the UI thread has failed", failure);
    }
  }

  /** Starts a task on the UI thread, which may open a modal dialog. What is asked of that thread next comes after. */
  public void later(Runnable task) {
    display.asyncExec(task);
  }

  /** Tries a task on the UI thread until it gives neither null nor false, and returns that. */
  public <T> T until(String what, Callable<T> task) {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (Instant.now().isBefore(deadline)) {
      T result = ui(task);
      if (result != null && !Boolean.FALSE.equals(result)) {
        return result;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
    }
    throw new AssertionError("still waiting for " + what);
  }

  /** Opens a folder in the test's working folder as a project. */
  public IProject project(String name) throws CoreException {
    IProjectDescription description = ResourcesPlugin.getWorkspace().newProjectDescription(name);
    description.setLocationURI(Path.of(name).toAbsolutePath().toUri());
    IProject project = ResourcesPlugin.getWorkspace().getRoot().getProject(name);
    project.create(description, null);
    project.open(null);
    return project;
  }

  /** Returns the processes of the service. Eclipse has other children at times, such as xdg-mime. */
  public static Stream<ProcessHandle> services() {
    return ProcessHandle.current().children().filter(child -> child.info().commandLine().orElse("").endsWith(" serve"));
  }

  public static IWorkbenchPage page() {
    return PlatformUI.getWorkbench().getWorkbenchWindows()[0].getActivePage();
  }

  public static Shell window() {
    return page().getWorkbenchWindow().getShell();
  }

  /** Shows a view, and returns the widget that holds its controls. */
  public Composite view(String id) {
    return ui(() -> {
      IViewPart view = page().showView(id);
      return view.getSite().getService(Composite.class);
    });
  }

  /** Returns the newest dialog or window with a title. */
  public Shell shell(String title) {
    return until("the dialog " + title, () -> Stream.of(display.getShells())
        .filter(shell -> shell.isVisible() && shell.getText().equals(title))
        .reduce((older, newer) -> newer).orElse(null));
  }

  /** Waits for one of the plug-in's errors or warnings, closes it, and returns its text. */
  public String message() {
    Shell dialog = shell("Slipway");
    String text = ui(() -> textOf(dialog));
    close(dialog, "OK");
    return text;
  }

  /** Presses a dialog's button, and waits for the dialog to close. */
  public void close(Shell dialog, String label) {
    click(button(dialog, label));
    until("the dialog to close after " + label, dialog::isDisposed);
  }

  /** Returns the first widget of a type within a parent, among those that are shown, that a test accepts. */
  public <T extends Widget> T find(Widget parent, Class<T> type, String what, Predicate<T> test) {
    return until(what, () -> all(parent, type).filter(test).findFirst().orElse(null));
  }

  public <T extends Widget> T find(Widget parent, Class<T> type) {
    return find(parent, type, "a " + type.getSimpleName(), widget -> true);
  }

  /** Returns a button, once it is enabled. */
  public Button button(Widget parent, String label) {
    return find(parent, Button.class, "the button " + label, found -> found.isEnabled() && label(found).equals(label));
  }

  /** Returns the text box or combo box that comes next after a label. */
  public Control field(Widget parent, String label) {
    return until("the field " + label, () -> all(parent, Control.class)
        .dropWhile(control -> !(control instanceof Label && label(control).equals(label)))
        .filter(control -> control instanceof Text || control instanceof StyledText || control instanceof Combo)
        .findFirst().orElse(null));
  }

  /** Returns the first row of a table or tree that has each of some texts as a cell. */
  public Item row(Widget parent, String... cells) {
    return find(parent, Item.class, "the row " + List.of(cells), row -> cells(row).containsAll(List.of(cells)));
  }

  /** Waits until a text is shown somewhere within a widget. */
  public void sees(Widget parent, String text) {
    until("the text " + text, () -> textOf(parent).contains(text));
  }

  /** Presses a button or a tool, or selects a row. */
  public void click(Widget widget) {
    later(() -> {
      if (widget instanceof Button button && (button.getStyle() & (SWT.CHECK | SWT.TOGGLE)) != 0) {
        button.setSelection(!button.getSelection());
      }
      fire(widget, SWT.Selection);
    });
  }

  /** Selects a row in the same turn of the UI thread that finds it, since an update gives a row to another job. */
  public Table select(Widget view, String name) {
    return until("the row " + name, () -> {
      TableItem row = all(view, TableItem.class).filter(item -> cells(item).contains(name)).findFirst().orElse(null);
      if (row == null) {
        return null;
      }
      row.getParent().setSelection(row);
      row.getParent().notifyListeners(SWT.Selection, new Event());
      return row.getParent();
    });
  }

  public void doubleClick(Item row) {
    click(row);
    later(() -> fire(row, SWT.DefaultSelection));
  }

  /** Replaces the text of a text box, or chooses or types in a combo box. */
  public void type(Control field, String text) {
    if (field instanceof Combo combo && (ui(combo::getStyle) & SWT.READ_ONLY) != 0) {
      until("the choice " + text, () -> combo.indexOf(text) >= 0);
    }
    ui(() -> {
      if (field instanceof Combo combo) {
        combo.setText(text);
        fire(combo, SWT.Selection);
      } else if (field instanceof StyledText lines) {
        lines.setText(text);
      } else {
        ((Text) field).setText(text);
      }
      return null;
    });
  }

  /** Chooses from a control's context menu, once the entry is there and enabled. */
  public void menu(Control control, String label) {
    until("the menu entry " + label, () -> {
      Menu menu = control.getMenu();
      menu.notifyListeners(SWT.Show, new Event());
      MenuItem entry = Stream.of(menu.getItems()).filter(item -> item.isEnabled() && label(item).equals(label))
          .findFirst().orElse(null);
      if (entry != null) {
        click(entry);
      }
      later(() -> menu.notifyListeners(SWT.Hide, new Event()));
      return entry;
    });
  }

  /** Saves the screen as NAME.png, if the Go test has named a folder for that. */
  public void screenshot(String name) {
    screenshot(name, ui(Bot::window));
  }

  /** Saves the part of the screen that a control covers. */
  public void screenshot(String name, Control control) {
    String folder = property("screenshots");
    if (folder.isEmpty()) {
      return;
    }
    // GTK paints some frames later, and tells nobody.
    LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
    ImageLoader file = new ImageLoader();
    file.data = new ImageData[] {ui(() -> {
      // A shell's bounds count on the frame of a window manager, and there is none.
      Rectangle area = control instanceof Shell shell ? display.map(shell, null, shell.getClientArea())
          : display.map(control.getParent(), null, control.getBounds());
      Image image = new Image(display, area.width, area.height);
      GC screen = new GC(display);
      screen.copyArea(image, area.x, area.y);
      screen.dispose();
      ImageData pixels = image.getImageData();
      image.dispose();
      return pixels;
    })};
    file.save(Path.of(folder, name + ".png").toString(), SWT.IMAGE_PNG);
  }

  String describeScreen() {
    return ui(() -> Stream.of(display.getShells()).filter(Shell::isVisible).map(shell -> "==== " + textOf(shell))
        .collect(Collectors.joining("\n")));
  }

  /** Returns the widgets of a type that are shown within a parent, in order, with the rows of tables and trees. */
  public static <T extends Widget> Stream<T> all(Widget parent, Class<T> type) {
    List<Widget> found = new ArrayList<>();
    collect(parent, found);
    return found.stream().filter(type::isInstance).map(type::cast);
  }

  /** Returns all the text that is shown within a widget, with a line for each label, field and row. */
  public static String textOf(Widget parent) {
    return all(parent, Widget.class).map(Bot::label).filter(text -> !text.isEmpty()).collect(Collectors.joining("\n"));
  }

  /** Returns the cells of a row of a table or tree. Any other item has one. */
  public static List<String> cells(Item item) {
    if (item instanceof TableItem row) {
      return IntStream.range(0, Math.max(1, row.getParent().getColumnCount())).mapToObj(row::getText).toList();
    }
    if (item instanceof TreeItem row) {
      return IntStream.range(0, Math.max(1, row.getParent().getColumnCount())).mapToObj(row::getText).toList();
    }
    return List.of(LegacyActionTools.removeMnemonics(item.getText()));
  }

  private static void collect(Widget widget, List<Widget> found) {
    if (widget instanceof Control control && !control.isVisible()) {
      return;
    }
    found.add(widget);
    Widget[] children = {};
    if (widget instanceof Table table) {
      children = table.getItems();
    } else if (widget instanceof Tree tree) {
      children = tree.getItems();
    } else if (widget instanceof TreeItem row && row.getExpanded()) {
      children = row.getItems();
    } else if (widget instanceof ToolBar bar) {
      children = bar.getItems();
    } else if (widget instanceof Composite composite) {
      children = composite.getChildren();
    }
    Stream.of(children).forEach(child -> collect(child, found));
  }

  private static String label(Widget widget) {
    if (widget instanceof Item item) {
      return String.join(" | ", cells(item));
    } else if (widget instanceof Text text) {
      return text.getText();
    } else if (widget instanceof StyledText text) {
      return text.getText();
    } else if (widget instanceof Combo combo) {
      return combo.getText();
    } else if (widget instanceof Shell shell) {
      return shell.getText();
    } else if (widget instanceof Button button) {
      return LegacyActionTools.removeMnemonics(button.getText());
    } else if (widget instanceof Label label) {
      return LegacyActionTools.removeMnemonics(label.getText());
    } else if (widget instanceof CLabel label) {
      return Objects.toString(label.getText(), "");
    } else if (widget instanceof Link link) {
      return link.getText();
    }
    return "";
  }

  /** Sends the event that SWT would, which for a row goes to its table or tree. */
  private static void fire(Widget widget, int type) {
    Event event = new Event();
    Widget receiver = widget;
    if (widget instanceof TableItem row) {
      row.getParent().setSelection(row);
      receiver = row.getParent();
    } else if (widget instanceof TreeItem row) {
      row.getParent().setSelection(row);
      receiver = row.getParent();
    }
    event.item = receiver == widget ? null : widget;
    receiver.notifyListeners(type, event);
  }
}
