package slipway.eclipse.views;

import java.util.List;
import org.eclipse.debug.ui.IDebugUIConstants;
import org.eclipse.ui.IFolderLayout;
import org.eclipse.ui.IPageLayout;
import org.eclipse.ui.IPerspectiveFactory;
import org.eclipse.ui.console.IConsoleConstants;

/** The perspective: projects and clusters on the left, the system beside the editors, and jobs and consoles below. */
public final class Perspective implements IPerspectiveFactory {
  public static final String ID = "slipway.eclipse.perspective";

  @Override
  public void createInitialLayout(IPageLayout layout) {
    String editors = layout.getEditorArea();
    layout.createFolder("jobs", IPageLayout.BOTTOM, 0.66f, editors).addView(JobsView.ID);
    IFolderLayout output = layout.createFolder("output", IPageLayout.RIGHT, 0.5f, "jobs");
    output.addView(IConsoleConstants.ID_CONSOLE_VIEW);
    output.addView(IPageLayout.ID_PROBLEM_VIEW);
    output.addPlaceholder(IPageLayout.ID_PROGRESS_VIEW);
    layout.createFolder("projects", IPageLayout.LEFT, 0.19f, editors).addView(IPageLayout.ID_PROJECT_EXPLORER);
    layout.createFolder("clusters", IPageLayout.BOTTOM, 0.55f, "projects").addView(ClustersView.ID);
    IFolderLayout system = layout.createFolder("system", IPageLayout.RIGHT, 0.383f, editors);
    system.addView(SystemView.ID);
    system.addView(ProfileView.ID);
    // The system has their room until a file is opened.
    layout.setEditorAreaVisible(false);
    List.of(ClustersView.ID, SystemView.ID, JobsView.ID, ProfileView.ID).forEach(layout::addShowViewShortcut);
    layout.addActionSet(IDebugUIConstants.LAUNCH_ACTION_SET);
    layout.addActionSet("org.eclipse.debug.ui.profileActionSet");
  }
}
