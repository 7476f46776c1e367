package lab;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.runtime.SinkConnectorConfig;

/** One connector on the host's worker. Closing it deletes the connector, and leaves its group's offsets. */
final class ConnectSink implements Client {
    private static final String GROUP_PREFIX = "connect-";
    private static final String OVERRIDE = "consumer.override.";
    /** Connect sets these itself. An overridden client id would be the same in every task. */
    private static final Set<String> SET_BY_CONNECT = Set.of("bootstrap.servers", "group.id", "client.id");
    private static final Map<String, CompletableFuture<ConnectSink>> BY_NAME = new ConcurrentHashMap<>();

    private final String name;
    private final List<Task> tasks;
    private final ConnectWorker worker;

    ConnectSink(Wire.Command start) throws Exception {
        String group = start.properties().get("group.id").toString();
        if (!group.startsWith(GROUP_PREFIX)) {
            throw new IllegalArgumentException("a sink's group must start with " + GROUP_PREFIX);
        }
        name = group.substring(GROUP_PREFIX.length());
        tasks = IntStream.range(0, start.tasks()).mapToObj(n -> new Task(n, start.millis())).toList();

        var config = connectorConfig(start);
        var workerSettings = new HashMap<String, String>();
        start.knownSettings(setting -> isSetting(setting) || ConnectWorker.isSetting(setting))
                .forEach((setting, value) -> (isSetting(setting) ? config : workerSettings).put(setting, value));
        boolean first = started(name).complete(this);
        if (!first) {
            throw new IllegalArgumentException("the connector " + name + " runs already");
        }
        try {
            worker = ConnectWorker.get(start.properties().get("bootstrap.servers").toString(), workerSettings);
            worker.call("PUT", path() + "/config", config);
        } catch (Exception e) {
            BY_NAME.remove(name);
            throw e;
        }
    }

    private static Map<String, String> connectorConfig(Wire.Command start) {
        var config = new HashMap<String, String>();
        config.put("connector.class", LabSinkConnector.class.getName());
        config.put("topics", String.join(",", start.topics()));
        config.put("tasks.max", Integer.toString(start.tasks()));
        start.properties().forEach((property, value) -> {
            if (!SET_BY_CONNECT.contains(property)) {
                config.put(OVERRIDE + property, value.toString());
            }
        });
        return config;
    }

    private static boolean isSetting(String setting) {
        return setting.startsWith(OVERRIDE)
                ? ConsumerConfig.configNames().contains(setting.substring(OVERRIDE.length()))
                : SinkConnectorConfig.configDef().names().contains(setting);
    }

    /** Waits, because a respawned worker restores its tasks before the lab starts their consumers again. */
    static Task awaitTask(String connector, int number) {
        return started(connector).join().tasks.get(number);
    }

    private static CompletableFuture<ConnectSink> started(String connector) {
        return BY_NAME.computeIfAbsent(connector, name -> new CompletableFuture<>());
    }

    private String path() {
        return "/connectors/" + name;
    }

    /** The faults and progress of a task, which outlive its restarts. */
    final class Task implements Client {
        final FaultInjector faults;
        final Set<TopicPartition> toPause = ConcurrentHashMap.newKeySet();
        private final int number;

        private Task(int number, double handlerMillis) {
            this.number = number;
            faults = new FaultInjector(handlerMillis);
        }

        @Override
        public void execute(Wire.Command command) throws Exception {
            switch (command.op()) {
                case "sleep_once" -> throw command.unsupported();
                case "pause" -> toPause.add(command.partition().toKafka());
                case "resume" -> toPause.remove(command.partition().toKafka());
                case "fail" -> faults.throwOnNextRecord(command.message());
                default -> faults.execute(command);
            }
            if (command.op().equals("heal") && faults.takeThrown()) {
                worker.call("POST", path() + "/tasks/" + number + "/restart", Map.of());
            }
        }

        @Override
        public Wire.State state() {
            return faults.state();
        }

        @Override
        public void close() {
            throw new IllegalArgumentException("a task closes only with its connector");
        }
    }

    @Override
    public List<Task> tasks() {
        return tasks;
    }

    @Override
    public void execute(Wire.Command command) throws Exception {
        for (var task : tasks) {
            task.execute(command);
        }
    }

    @Override
    public Wire.State state() {
        var states = tasks.stream().map(Task::state).toList();
        return new Wire.State(
                states.stream().flatMap(s -> s.assigned().stream()).toList(),
                states.stream().flatMap(s -> s.paused().stream()).toList(),
                states.stream().mapToLong(Wire.State::consumed).sum(),
                states.stream().mapToLong(Wire.State::failures).sum(),
                states.stream().anyMatch(Wire.State::blocked), 0, "");
    }

    @Override
    public void close() throws Exception {
        tasks.forEach(task -> task.faults.beginClose());
        worker.call("DELETE", path(), Map.of());
        for (var task : tasks) {
            task.faults.awaitUnassigned(); // the worker answers before it stops the tasks
        }
        BY_NAME.remove(name);
    }
}
