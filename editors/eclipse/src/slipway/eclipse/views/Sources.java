package slipway.eclipse.views;

import java.io.File;
import java.util.Comparator;
import java.util.stream.Stream;
import org.eclipse.core.filesystem.EFS;
import org.eclipse.core.resources.IFile;
import org.eclipse.core.resources.ResourcesPlugin;
import org.eclipse.jface.text.BadLocationException;
import org.eclipse.jface.text.IRegion;
import org.eclipse.ui.IEditorDescriptor;
import org.eclipse.ui.IEditorInput;
import org.eclipse.ui.PartInitException;
import org.eclipse.ui.PlatformUI;
import org.eclipse.ui.editors.text.EditorsUI;
import org.eclipse.ui.ide.FileStoreEditorInput;
import org.eclipse.ui.part.FileEditorInput;
import org.eclipse.ui.texteditor.ITextEditor;

/** Finds and opens the source files that the service names by their local paths. */
final class Sources {
  private Sources() {}

  /** Returns the workspace's file, or null. Of nested projects, the innermost has it. */
  static IFile inWorkspace(String path) {
    if (!new File(path).isAbsolute()) {
      return null;
    }
    return Stream.of(ResourcesPlugin.getWorkspace().getRoot().findFilesForLocationURI(new File(path).toURI()))
        .filter(IFile::isAccessible).min(Comparator.comparing(file -> file.getFullPath().segmentCount())).orElse(null);
  }

  /** Shows a line, which may be null, in an editor of the workbench. It returns what is in the way, or null. */
  static String open(String path, Long line) {
    File local = new File(path);
    if (!local.isAbsolute() || !local.isFile()) {
      return path + " is not on this machine.";
    }
    IFile file = inWorkspace(path);
    IEditorInput input = file == null
        ? new FileStoreEditorInput(EFS.getLocalFileSystem().fromLocalFile(local)) : new FileEditorInput(file);
    IEditorDescriptor kind = PlatformUI.getWorkbench().getEditorRegistry().getDefaultEditor(local.getName());
    String id = kind != null && kind.isInternal() ? kind.getId() : EditorsUI.DEFAULT_TEXT_EDITOR_ID;
    try {
      ITextEditor editor = Widgets.page().openEditor(input, id, false).getAdapter(ITextEditor.class);
      if (editor != null && line != null) {
        IRegion text = editor.getDocumentProvider().getDocument(input).getLineInformation(line.intValue() - 1);
        editor.selectAndReveal(text.getOffset(), text.getLength());
      }
      return null;
    } catch (BadLocationException failure) {
      return path + " no longer has a line " + line + ".";
    } catch (PartInitException failure) {
      return failure.getMessage();
    }
  }
}
