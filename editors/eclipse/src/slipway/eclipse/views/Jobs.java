package slipway.eclipse.views;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import slipway.eclipse.Protocol;
import slipway.eclipse.Protocol.Job;
import slipway.eclipse.Service;
import slipway.eclipse.Subscription;
import slipway.eclipse.Ui;

/** The user's live and recent jobs, as the service last told them. Only the UI thread uses this. */
final class Jobs {
  static final Jobs ALL = new Jobs();

  private static final long MAX_LIVE = 10_000;
  private static final long MAX_RECENT = 500;

  /** A job with the time that orders it, which is read once. */
  private record Entry(Job job, Instant submitted) {}

  private final Map<String, Entry> known = new HashMap<>();
  private final Signal<Job> news = new Signal<>();
  private final Signal<Jobs> changed = new Signal<>();
  /** The jobs of which there is later news than the load that is under way. It is null between loads. */
  private Set<String> newerThanLoad;
  private String problem = "";

  private Jobs() {}

  void start() {
    Service.get().on(Protocol.JOB_CHANGED, job -> {
      noteNews(job.id);
      keep(job);
      tell(job.id);
    });
    Service.get().on(Protocol.JOB_FORGOTTEN, job -> {
      noteNews(job.id);
      known.remove(job.id);
      changed.send(this);
    });
    Service.get().onLoss(reason -> {
      // A list that is under way would pass for later news.
      newerThanLoad = null;
      known.values().forEach(entry -> Service.markStale(entry.job));
      problem = reason;
      changed.send(this);
    });
    Service.get().onRestart(this::load);
  }

  /** Listens for news of single jobs, which a list of old ones is not. */
  Subscription onNews(Consumer<Job> listener) {
    return news.listen(listener);
  }

  /** Listens for any change, also by a list or by a job that is forgotten. */
  Subscription onChange(Runnable listener) {
    return changed.listen(jobs -> listener.run());
  }

  /** Returns a job, or null. */
  Job get(String id) {
    Entry entry = known.get(id);
    return entry == null ? null : entry.job;
  }

  /** Returns the live jobs and then the others, the newest first. */
  List<Job> list() {
    Comparator<Entry> liveFirst = Comparator.comparing(entry -> entry.job.final_);
    return known.values().stream()
        .sorted(liveFirst.thenComparing(Entry::submitted, Comparator.reverseOrder()))
        .map(Entry::job).toList();
  }

  /** Returns why the list is incomplete, or an empty text. */
  String problem() {
    return problem;
  }

  /** Takes a job from a reply, unless it has been forgotten since. */
  void update(Job job) {
    if (known.containsKey(job.id)) {
      keep(job);
      tell(job.id);
    }
  }

  private void tell(String id) {
    news.send(get(id));
    changed.send(this);
  }

  private void keep(Job job) {
    Job old = get(job.id);
    // A new job may take the id of a forgotten one, and counts its revisions from the start.
    if (old == null || !old.submitted.equals(job.submitted) || old.revision <= job.revision) {
      known.put(job.id, new Entry(job, Instant.parse(job.submitted)));
    }
  }

  private void noteNews(String id) {
    if (newerThanLoad != null) {
      newerThanLoad.add(id);
    }
  }

  void load() {
    Set<String> newer = new HashSet<>();
    newerThanLoad = newer;
    var live = Service.get().call(Protocol.JOB_LIST, p -> {
      p.offline = true;
      p.live = true;
      p.limit = MAX_LIVE;
    });
    var recent = Service.get().call(Protocol.JOB_LIST, p -> {
      p.offline = true;
      p.limit = MAX_RECENT;
    });
    live.runAfterBoth(recent, () -> {}).whenComplete((nothing, failure) -> {
      if (newerThanLoad != newer) {
        return;
      }
      newerThanLoad = null;
      if (failure == null) {
        known.keySet().retainAll(newer);
        Stream.concat(live.join().jobs.stream(), recent.join().jobs.stream())
            .filter(job -> !newer.contains(job.id)).forEach(this::keep);
      }
      problem = failure == null ? String.join("\n", recent.join().warnings) : Ui.cause(failure).getMessage();
      changed.send(this);
    });
  }
}
