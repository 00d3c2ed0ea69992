package slipway.eclipse.views;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Text;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Node;
import slipway.eclipse.Protocol.SystemJob;
import slipway.eclipse.Service;
import slipway.eclipse.ServiceException;

/** The system view's pane with all that is known of one node or job, as text that can be copied. */
final class Details {
  /** How long a job must stay selected, so that the arrow keys do not send the scheduler a query for each row. */
  private static final int PAUSE_MILLISECONDS = 200;

  private final Text text;
  private CompletableFuture<?> request = new CompletableFuture<>();
  /** The cluster, key and state of the job in sight, or null. */
  private List<String> subject;

  Details(Composite parent) {
    text = new Text(parent, SWT.MULTI | SWT.READ_ONLY | SWT.V_SCROLL | SWT.H_SCROLL);
    text.addDisposeListener(event -> request.cancel(true));
  }

  void showNothing() {
    replace(null, "Select a node or a job.");
  }

  void show(Node node) {
    List<String> lines = new ArrayList<>(List.of("Node " + node.name));
    String nativeState = node.state.equalsIgnoreCase(node.nativeState) ? null : node.nativeState;
    add(lines, "State", Words.join(", ", node.state, nativeState, node.reason));
    add(lines, "Cores", inUse(Words.number(node.coresUsed), Words.number(node.cores)));
    add(lines, "GPUs", inUse(Words.number(node.gpusUsed), Words.number(node.gpus)));
    add(lines, "Load", node.load == null ? null : String.format("%.2f", node.load));
    add(lines, "Memory", Words.bytes(node.memory));
    add(lines, "Memory given to jobs", Words.bytes(node.memoryUsed));
    add(lines, "Memory free", Words.bytes(node.memoryFree));
    add(lines, "Queues", String.join(", ", node.queues));
    for (var share : node.shares) {
      lines.add(Words.join(", ", "Job " + share.job, share.user,
          share.cores == null ? null : Words.count(share.cores, "core")));
    }
    replace(null, String.join("\n", lines));
  }

  /** Asks the scheduler about a job, and again when its state has changed. */
  void show(String cluster, SystemJob job) {
    List<String> asked = List.of(cluster, job.key, job.state);
    if (asked.equals(subject)) {
      return;
    }
    String title = "Job " + job.key + "\n";
    replace(asked, title);
    text.getDisplay().timerExec(PAUSE_MILLISECONDS, () -> {
      if (subject != asked || text.isDisposed()) {
        return;
      }
      var reply = Service.get().call(Protocol.MANAGER_JOB_DETAILS, p -> {
        p.name = cluster;
        p.job = job.key;
      });
      request = reply;
      reply.whenComplete((answer, failure) -> {
        if (failure == null) {
          text.setText(answer.details.stream().map(detail -> detail.name + ": " + detail.value)
              .collect(Collectors.joining("\n", title, "")));
        } else if (failure instanceof ServiceException refusal) {
          text.setText(title + refusal.getMessage());
        }
      });
    });
  }

  private void replace(List<String> job, String content) {
    request.cancel(true);
    subject = job;
    if (!text.getText().equals(content)) {
      text.setText(content);
    }
  }

  private static void add(List<String> lines, String name, String value) {
    if (value != null && !value.isEmpty()) {
      lines.add(name + ": " + value);
    }
  }

  private static String inUse(String used, String all) {
    return used == null || all == null ? all : used + " of " + all + " in use";
  }
}
