package slipway.eclipse.views;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.NumberFormat;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import slipway.eclipse.Protocol.Job;

/** Values as people read them. One that is unknown, and so null, stays null. */
final class Words {
  private static final DateTimeFormatter TODAY = DateTimeFormatter.ofPattern("HH:mm:ss");
  private static final DateTimeFormatter OTHER_DAY = DateTimeFormatter.ofPattern("MMM d HH:mm");
  private static final int MAX_NAMED_NODES = 3;

  private Words() {}

  static String name(Job job) {
    return Objects.requireNonNullElse(job.name, job.id);
  }

  /** Returns a line such as "solve (x7k2) on forge: queued (Priority)". */
  static String title(Job job) {
    String name = job.name == null ? job.id : job.name + " (" + job.id + ")";
    return name + " on " + job.manager + ": " + job.summary;
  }

  static String time(String stamp) {
    if (stamp == null) {
      return null;
    }
    LocalDateTime time = LocalDateTime.ofInstant(Instant.parse(stamp), ZoneId.systemDefault());
    return time.format(time.toLocalDate().equals(LocalDate.now()) ? TODAY : OTHER_DAY);
  }

  static String number(Number number) {
    return number == null ? null : String.format("%,d", number.longValue());
  }

  static String count(long number, String noun) {
    return number(number) + " " + noun + (number == 1 ? "" : "s");
  }

  static String bytes(Long bytes) {
    return bytes == null ? null : threeDigits(bytes / (double) (1 << 30)) + " GiB";
  }

  static String percent(double part, double whole) {
    return String.format("%.1f%%", whole > 0 ? 100 * part / whole : 0);
  }

  /** Spells a profile's value, whose unit is seconds or count. */
  static String amount(double value, String unit) {
    if (!unit.equals("seconds")) {
      NumberFormat compact = NumberFormat.getCompactNumberInstance();
      compact.setMaximumFractionDigits(1);
      return compact.format(value);
    }
    if (value >= 1 || value == 0) {
      return threeDigits(value) + " s";
    }
    return value >= 1e-3 ? threeDigits(value * 1e3) + " ms" : threeDigits(value * 1e6) + " µs";
  }

  static String place(String file, Long line) {
    return line == null ? file : file + ":" + line;
  }

  static String nodes(List<String> nodes) {
    return nodes.size() > MAX_NAMED_NODES ? count(nodes.size(), "node") : String.join(", ", nodes);
  }

  /** Joins the parts that are known. */
  static String join(String separator, String... parts) {
    return Stream.of(parts).filter(part -> part != null && !part.isEmpty()).collect(Collectors.joining(separator));
  }

  private static String threeDigits(double value) {
    return new BigDecimal(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
