import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Console;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** What an Eclipse plug-in asks of Slipway, with the terminal in place of its dialogs and views. */
public final class PlugIn {
    private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);
    private static final PrintStream ERR = new PrintStream(System.err, true, UTF_8);

    private final Map<String, Json> jobs = new HashMap<>();

    public static void main(String[] arguments) {
        List<String> args = List.of(arguments);
        int dashes = args.indexOf("--");
        if (dashes < 2 || dashes == args.size() - 1) {
            ERR.println("usage: PlugIn.java MANAGER DEFINITION[@HOST] [KEY=VALUE...] -- PROGRAM [ARG...]");
            System.exit(2);
        }
        PlugIn plugIn = new PlugIn();
        int code = 1;
        try (Service slipway = new Service(plugIn::notified)) {
            slipway.call("initialize", Map.of("capabilities", Map.of("prompts", true)));
            Json manager = addManager(slipway, args.get(0), args.get(1));
            Map<String, Object> launch = launchDialog(slipway, manager, args.subList(2, dashes));
            launch.put("program", args.get(dashes + 1));
            launch.put("args", args.subList(dashes + 2, args.size()));
            code = plugIn.run(slipway, launch);
        } catch (IOException | IllegalArgumentException e) {
            ERR.println(e.getMessage());
        }
        System.exit(code);
    }

    /** The wizard for a new manager. */
    private static Json addManager(Service slipway, String name, String where) throws IOException {
        String[] parts = where.split("@", 2);
        Map<String, Object> manager = new HashMap<>(Map.of("name", name, "definition", parts[0]));
        if (parts.length == 2) {
            manager.put("host", parts[1]);
            manager.put("sshConfig", System.getProperty("sshConfig"));
        }
        return slipway.call("manager/add", manager);
    }

    /** The launch dialog. It knows no scheduler: each property of the two schemas is one widget. */
    private static Map<String, Object> launchDialog(Service slipway, Json manager, List<String> settings) throws IOException {
        Map<String, String> typed = new HashMap<>();
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            typed.put(parts[0], parts.length == 2 ? parts[1] : "true");
        }
        Json definition = slipway.call("definition/describe", Map.of("name", manager.get("definition").text()));
        Map<String, Object> launch = new HashMap<>(Map.of("manager", manager.get("name").text()));
        launch.put("resources", draw(definition.get("resourcesForm"), typed));
        launch.put("attributes", draw(definition.get("form"), typed));
        if (!typed.isEmpty()) {
            throw new IllegalArgumentException("the form has no field " + String.join(", ", typed.keySet()));
        }
        return launch;
    }

    /** Shows a form, and moves the values of its fields out of what was typed. */
    private static Map<String, Object> draw(Json form, Map<String, String> typed) {
        Map<String, Object> values = new HashMap<>();
        form.get("properties").members().forEach((key, field) -> {
            String text = typed.remove(key);
            String label = field.get(field.has("title") ? "title" : "description").text();
            ERR.printf("%-14s [%-8s] %s%n", key, text != null ? text : field.get("default").text(), label);
            if (text != null) {
                values.put(key, field.get("type").text().equals("string") ? text : Json.parse(text));
            }
        });
        return values;
    }

    /** The launch delegate. It returns the exit code. */
    private int run(Service slipway, Map<String, Object> launch) throws IOException {
        String id = slipway.call("job/submit", Map.of("launch", launch)).get("id").text();
        Json job = slipway.call("job/follow", Map.of("id", id));
        jobsView(job);
        return job.get("exitStatus").number();
    }

    private void notified(String method, Json params) {
        switch (method) {
            case "job/changed" -> jobsView(params);
            case "job/outputted" -> console(params);
            default -> { }
        }
    }

    /** The view of all the user's jobs. Of two copies of a job, the higher revision is the newer. */
    private void jobsView(Json job) {
        Json known = jobs.getOrDefault(job.get("id").text(), Json.ABSENT);
        if (job.get("revision").number() < known.get("revision").number()) {
            return;
        }
        jobs.put(job.get("id").text(), job);
        if (!summary(job).equals(summary(known))) {
            ERR.println(summary(job));
        }
    }

    private static String summary(Json job) {
        String text = "job " + job.get("id").text() + ": " + job.get("state").text();
        for (String key : List.of("exitCode", "signal", "reason")) {
            text += job.has(key) ? ", " + key + " " + job.get(key).text() : "";
        }
        return text;
    }

    /** The console view. */
    private static void console(Json page) {
        (page.get("stream").text().equals("stdout") ? OUT : ERR).print(page.get("text").text());
    }

    /** The login dialog. No answer ends the login. */
    static Map<String, String> login(Json prompt) {
        Console terminal = System.console();
        if (terminal == null) {
            return Map.of();
        }
        String question = prompt.get("message").text().strip();
        if (prompt.get("echo").isTrue()) {
            String line = terminal.readLine("%s ", question);
            return line == null ? Map.of() : Map.of("answer", line);
        }
        char[] secret = terminal.readPassword("%s ", question);
        return secret == null ? Map.of() : Map.of("answer", new String(secret));
    }
}

// In a plug-in, LSP4J and its Gson replace all that follows.

/** One "slipway serve", asked one thing at a time. */
final class Service implements AutoCloseable {
    private final Process process;
    private final BiConsumer<String, Json> listener;
    private int lastId;

    Service(BiConsumer<String, Json> listener) throws IOException {
        this.listener = listener;
        process = new ProcessBuilder("slipway", "serve").redirectError(ProcessBuilder.Redirect.INHERIT).start();
    }

    Json call(String method, Map<String, ?> params) throws IOException {
        send(Map.of("jsonrpc", "2.0", "id", ++lastId, "method", method, "params", params));
        Json message = receive();
        while (message.has("method")) {
            message = receive();
        }
        if (message.has("error")) {
            throw new IOException(message.get("error").get("message").text());
        }
        return message.get("result");
    }

    /** Reads one message, and deals with it unless it is a reply. */
    Json receive() throws IOException {
        int length = 0;
        for (String header = readLine(); !header.isEmpty(); header = readLine()) {
            String[] parts = header.split(":", 2);
            if (parts[0].equalsIgnoreCase("Content-Length")) {
                length = Integer.parseInt(parts[1].strip());
            }
        }
        Json message = Json.parse(new String(process.getInputStream().readNBytes(length), UTF_8));
        String method = message.get("method").text();
        if (method.equals("auth/prompt")) {
            send(Map.of("jsonrpc", "2.0", "id", message.get("id"), "result", PlugIn.login(message.get("params"))));
        } else if (message.has("method") && message.has("id")) {
            send(Map.of("jsonrpc", "2.0", "id", message.get("id"), "error", Map.of("code", -32601, "message", "unknown method")));
        } else if (message.has("method")) {
            listener.accept(method, message.get("params"));
        }
        return message;
    }

    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int b; (b = process.getInputStream().read()) != '\n'; line.append((char) b)) {
            if (b < 0) {
                throw new EOFException("slipway serve has ended");
            }
        }
        return line.toString().strip();
    }

    private void send(Map<String, ?> message) throws IOException {
        byte[] body = Json.write(message).getBytes(UTF_8);
        process.getOutputStream().write(("Content-Length: " + body.length + "\r\n\r\n").getBytes(UTF_8));
        process.getOutputStream().write(body);
        process.getOutputStream().flush();
    }

    /** Ends the service. Its jobs go on. */
    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
        process.getInputStream().readAllBytes();
    }
}

/** A Map, List, String, BigDecimal, Boolean or null. What is absent reads as empty, 0 or false. */
record Json(Object value) {
    static final Json ABSENT = new Json(null);

    Json get(String key) {
        return value instanceof Map<?, ?> map ? new Json(map.get(key)) : ABSENT;
    }

    boolean has(String key) {
        return get(key).value != null;
    }

    String text() {
        return value == null ? "" : value.toString();
    }

    int number() {
        return value instanceof Number number ? number.intValue() : 0;
    }

    boolean isTrue() {
        return Boolean.TRUE.equals(value);
    }

    Map<String, Json> members() {
        Map<String, Json> members = new LinkedHashMap<>();
        if (value instanceof Map<?, ?> map) {
            map.forEach((key, member) -> members.put((String) key, new Json(member)));
        }
        return members;
    }

    static String write(Object value) {
        if (value instanceof Json json) {
            return write(json.value);
        } else if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream().map(e -> write(e.getKey()) + ":" + write(e.getValue()))
                    .collect(Collectors.joining(",", "{", "}"));
        } else if (value instanceof List<?> list) {
            return list.stream().map(Json::write).collect(Collectors.joining(",", "[", "]"));
        } else if (value instanceof String text) {
            return text.codePoints()
                    .mapToObj(c -> c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", c) : Character.toString(c))
                    .collect(Collectors.joining("", "\"", "\""));
        }
        return String.valueOf(value);
    }

    static Json parse(String text) {
        Parser parser = new Parser(text);
        try {
            Object value = parser.value();
            parser.require(text.substring(parser.at).isBlank());
            return new Json(value);
        } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
            throw new IllegalArgumentException("not a JSON value: " + text, e);
        }
    }

    private static final class Parser {
        private final String text;
        private int at;

        Parser(String text) {
            this.text = text;
        }

        Object value() {
            if (take("{")) {
                Map<String, Object> map = new LinkedHashMap<>();
                while (!take("}")) {
                    require((map.isEmpty() || take(",")) && take("\""));
                    String key = string();
                    require(take(":"));
                    map.put(key, value());
                }
                return map;
            } else if (take("[")) {
                List<Object> list = new ArrayList<>();
                while (!take("]")) {
                    require(list.isEmpty() || take(","));
                    list.add(value());
                }
                return list;
            } else if (take("\"")) {
                return string();
            } else if (take("true")) {
                return true;
            } else if (take("false")) {
                return false;
            } else if (take("null")) {
                return null;
            }
            int start = at;
            while (at < text.length() && "+-.0123456789Ee".indexOf(text.charAt(at)) >= 0) {
                at++;
            }
            return new BigDecimal(text.substring(start, at));
        }

        private String string() {
            StringBuilder string = new StringBuilder();
            for (char c; (c = text.charAt(at++)) != '"'; string.append(c)) {
                if (c == '\\' && text.charAt(at) == 'u') {
                    c = (char) Integer.parseInt(text, at + 1, at + 5, 16);
                    at += 5;
                } else if (c == '\\') {
                    c = "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at++)));
                }
            }
            return string.toString();
        }

        private boolean take(String token) {
            while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
                at++;
            }
            boolean found = text.startsWith(token, at);
            at += found ? token.length() : 0;
            return found;
        }

        private void require(boolean holds) {
            if (!holds) {
                throw new IllegalArgumentException();
            }
        }
    }
}
