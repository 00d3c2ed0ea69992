package slipway.eclipse.launch;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.debug.core.ILaunchConfiguration;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.jface.resource.JFaceResources;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.ScrolledComposite;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import slipway.eclipse.Protocol;

/** Some sections of the form, with a row for each field: its title, its input, and perhaps a button. */
class FieldsTab extends Tab {
  private final List<String> sectionIds;
  private final Map<String, FieldRow> rows = new LinkedHashMap<>();
  /** The controls of the sections, and what they were made for. */
  private final List<Control> drawn = new ArrayList<>();
  private List<String> drawnFor = List.of();
  private ScrolledComposite scrolled;
  private Composite grid;

  FieldsTab(Form form, String name, String... sectionIds) {
    super(form, name);
    this.sectionIds = List.of(sectionIds);
  }

  /** Adds rows above the sections, for what is not in slipway.toml. */
  protected void createOwnRows(Composite parent) {}

  @Override
  protected final Control createContent(Composite parent) {
    scrolled = new ScrolledComposite(parent, SWT.V_SCROLL);
    scrolled.setExpandHorizontal(true);
    scrolled.setExpandVertical(true);
    scrolled.setShowFocusedControl(true);
    grid = new Composite(scrolled, SWT.NONE);
    GridLayoutFactory.fillDefaults().numColumns(3).extendedMargins(0, 12, 0, 0).spacing(10, 4).applyTo(grid);
    scrolled.setContent(grid);
    createOwnRows(grid);
    return scrolled;
  }

  private List<Protocol.FormSection> sections() {
    if (form.shown() == null) {
      return List.of();
    }
    return form.shown().sections.stream().filter(section -> sectionIds.contains(section.id)).toList();
  }

  @Override
  protected void showContent() {
    List<String> layout = new ArrayList<>();
    for (Protocol.FormSection section : sections()) {
      layout.add(section.title);
      section.fields.forEach(field -> layout.add(field.key + " " + field.widget + " " + field.title));
    }
    if (!layout.equals(drawnFor)) {
      drawnFor = layout;
      draw();
    }
    for (Protocol.FormSection section : sections()) {
      section.fields.forEach(field -> rows.get(field.key).show(field));
    }
    scrolled.setMinHeight(grid.computeSize(SWT.DEFAULT, SWT.DEFAULT).y);
    grid.layout();
  }

  private void draw() {
    String focused = rows.keySet().stream().filter(key -> rows.get(key).hasFocus()).findFirst().orElse(null);
    drawn.forEach(Control::dispose);
    drawn.clear();
    rows.clear();
    int own = grid.getChildren().length;
    for (Protocol.FormSection section : sections()) {
      if (!section.title.equals(getName())) {
        Label heading = new Label(grid, SWT.NONE);
        heading.setText(LegacyActionTools.escapeMnemonics(section.title));
        heading.setFont(JFaceResources.getFontRegistry().getBold(JFaceResources.DIALOG_FONT));
        GridDataFactory.fillDefaults().span(3, 1).indent(0, 8).applyTo(heading);
      }
      section.fields.forEach(field -> rows.put(field.key, new FieldRow(grid, form, field, this::describe)));
    }
    drawn.addAll(List.of(grid.getChildren()).subList(own, grid.getChildren().length));
    if (rows.containsKey(focused)) {
      rows.get(focused).focus();
    }
  }

  /** Shows the description of the field that has the focus at the top of the dialog. */
  protected final void describe(String description) {
    setMessage(description);
    getLaunchConfigurationDialog().updateMessage();
  }

  @Override
  public void initializeFrom(ILaunchConfiguration configuration) {
    rows.values().forEach(FieldRow::forgetTyping);
  }

  @Override
  protected final boolean has(Protocol.FormProblem problem) {
    return rows.containsKey(problem.field);
  }
}
