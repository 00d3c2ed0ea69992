package slipway.eclipse.launch;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.eclipse.jface.action.LegacyActionTools;
import org.eclipse.jface.fieldassist.ControlDecoration;
import org.eclipse.jface.fieldassist.FieldDecorationRegistry;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.StyledText;
import org.eclipse.swt.layout.GridData;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Text;
import slipway.eclipse.Protocol;

/** The widgets of one field. They pass text to the form as it is typed, and the service says what it means. */
final class FieldRow {
  private static final int MIN_LINES = 2;
  private static final int MAX_LINES = 8;
  private static final int MARGIN = 8;

  private final Form form;
  private final Control input;
  private final ControlDecoration mistake;
  private final Button button;
  private Protocol.FormField field;
  /** Whether the next text from the service answers typing. It may lack a space or a line that was only begun. */
  private boolean wasTyped;
  /** The service's text when the input was last brought up to date. */
  private String shownText;
  private boolean isShowing;

  FieldRow(Composite parent, Form form, Protocol.FormField first, Consumer<String> describe) {
    this.form = form;
    field = first;
    Label label = new Label(parent, SWT.NONE);
    input = createInput(parent);
    if (!(input instanceof Button)) {
      label.setText(LegacyActionTools.escapeMnemonics(field.title) + ":");
    }
    label.setToolTipText(field.description == null ? null : LegacyActionTools.escapeMnemonics(field.description));
    GridDataFactory.fillDefaults().grab(true, false).hint(100, SWT.DEFAULT).applyTo(input);
    input.addListener(SWT.FocusIn, event -> describe.accept(field.description));
    mistake = new ControlDecoration(input, SWT.LEFT | SWT.TOP, parent);
    mistake.setImage(FieldDecorationRegistry.getDefault().getFieldDecoration(FieldDecorationRegistry.DEC_ERROR)
        .getImage());
    input.addDisposeListener(event -> mistake.dispose());
    button = new Button(parent, SWT.PUSH);
    GridDataFactory.fillDefaults().align(SWT.FILL, SWT.BEGINNING).applyTo(button);
    button.addListener(SWT.Selection, event -> choose());
  }

  private Control createInput(Composite parent) {
    if (field.widget.equals(Protocol.FormWidget.CHECKBOX)) {
      Button box = new Button(parent, SWT.CHECK);
      box.setText(LegacyActionTools.escapeMnemonics(field.title));
      box.addListener(SWT.Selection, event -> edit(String.valueOf(box.getSelection())));
      return box;
    }
    if (field.widget.equals(Protocol.FormWidget.CHOICE)) {
      Combo combo = new Combo(parent, SWT.READ_ONLY);
      combo.addListener(SWT.Selection, event -> {
        edit(field.choices.get(combo.getSelectionIndex()));
        form.refreshWithSuggestions();
      });
      // The wheel would change the choice while the user scrolls past it.
      combo.addListener(SWT.MouseVerticalWheel, event -> event.doit = false);
      return combo;
    }
    Control box = field.widget.equals(Protocol.FormWidget.LINES) ? createLines(parent) : new Text(parent, SWT.BORDER);
    box.addListener(SWT.Modify, event -> {
      if (!isShowing) {
        wasTyped = true;
        form.type(field.key, typed());
      }
    });
    return box;
  }

  /** A Text of several lines can show no placeholder. */
  private StyledText createLines(Composite parent) {
    StyledText lines = new StyledText(parent, SWT.BORDER | SWT.WRAP);
    lines.setMargins(MARGIN, MARGIN / 2, MARGIN, MARGIN / 2);
    lines.addListener(SWT.Modify, event -> lines.redraw());
    lines.addListener(SWT.Paint, event -> {
      if (lines.getCharCount() == 0) {
        event.gc.setForeground(lines.getDisplay().getSystemColor(SWT.COLOR_DARK_GRAY));
        event.gc.drawText(placeholder(), MARGIN, MARGIN / 2, true);
      }
    });
    lines.addListener(SWT.Traverse, event -> {
      event.doit |= event.detail == SWT.TRAVERSE_TAB_NEXT || event.detail == SWT.TRAVERSE_TAB_PREVIOUS;
    });
    return lines;
  }

  private String typed() {
    return input instanceof StyledText lines ? lines.getText() : ((Text) input).getText();
  }

  private String placeholder() {
    return Objects.toString(field.placeholder, "");
  }

  private void edit(String text) {
    forgetTyping();
    form.type(field.key, text);
  }

  private void choose() {
    BiConsumer<String, String> pick = (picked, start) -> {
      forgetTyping();
      form.pick(field.key, picked, start);
    };
    if (field.browse == null) {
      Choosers.suggestion(input.getShell(), field.title, form.suggestions(field), this::edit);
    } else if (field.browse.kind.equals(Protocol.BrowseKind.MODULE)) {
      Choosers.modules(input.getShell(), field.browse, form.shown().draft.launch, module -> pick.accept(module, null));
    } else {
      new FileChooser(input.getShell(), field.browse).choose(pick);
    }
  }

  /** Makes the service's next text replace whatever the input has. */
  void forgetTyping() {
    wasTyped = false;
    shownText = null;
  }

  void show(Protocol.FormField now) {
    field = now;
    if (!form.isBeingEdited(field.key)) {
      isShowing = true;
      showValue();
      isShowing = false;
    }
    boolean hasButton = field.browse != null || input instanceof Text && !form.suggestions(field).isEmpty();
    boolean browsesFiles = field.browse != null && !field.browse.kind.equals(Protocol.BrowseKind.MODULE);
    button.setText(browsesFiles ? "Browse..." : "Choose...");
    button.setVisible(hasButton);
    ((GridData) button.getLayoutData()).exclude = !hasButton;
    ((GridData) input.getLayoutData()).horizontalSpan = hasButton ? 1 : 2;

    String mistakes = form.problems().stream().filter(problem -> field.key.equals(problem.field))
        .map(problem -> problem.message).collect(Collectors.joining("\n"));
    mistake.setDescriptionText(mistakes);
    if (mistakes.isEmpty()) {
      mistake.hide();
    } else {
      mistake.show();
    }
  }

  private void showValue() {
    if (input instanceof Button box) {
      box.setSelection(Boolean.parseBoolean(field.text));
    } else if (input instanceof Combo combo) {
      List<String> labels = new ArrayList<>(field.choices);
      labels.replaceAll(choice -> choice.isEmpty() ? placeholder() : choice);
      if (!labels.equals(List.of(combo.getItems()))) {
        combo.setItems(labels.toArray(String[]::new));
      }
      combo.select(field.choices.indexOf(field.text));
    } else {
      showText(!wasTyped && !field.text.equals(shownText) && !field.text.equals(typed()));
      wasTyped = false;
      shownText = field.text;
    }
  }

  private void showText(boolean isNew) {
    if (input instanceof Text text) {
      text.setMessage(placeholder());
      if (isNew) {
        text.setText(field.text);
      }
    } else if (input instanceof StyledText lines) {
      if (isNew) {
        lines.setText(field.text);
      }
      int rows = Math.max(MIN_LINES, Math.min(lines.getLineCount(), MAX_LINES));
      ((GridData) lines.getLayoutData()).heightHint = rows * lines.getLineHeight();
      lines.redraw();
    }
  }

  boolean hasFocus() {
    return input.isFocusControl();
  }

  void focus() {
    input.setFocus();
    if (input instanceof Text text) {
      text.setSelection(text.getCharCount());
    } else if (input instanceof StyledText lines) {
      lines.setCaretOffset(lines.getCharCount());
    }
  }
}
