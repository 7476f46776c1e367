package lab;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** The plugin that a ConnectSink runs. Its tasks pass each record to their FaultInjector. */
public final class LabSinkConnector extends SinkConnector {
    private static final String VERSION = "1";
    private static final String TASK_NUMBER = "task.number";

    private Map<String, String> config;

    @Override
    public String version() {
        return VERSION;
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef();
    }

    @Override
    public Class<? extends Task> taskClass() {
        return LabSinkTask.class;
    }

    @Override
    public void start(Map<String, String> config) {
        this.config = config;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int count) {
        return IntStream.range(0, count).<Map<String, String>>mapToObj(n -> {
            var task = new HashMap<>(config);
            task.put(TASK_NUMBER, Integer.toString(n));
            return task;
        }).toList();
    }

    @Override
    public void stop() {}

    public static final class LabSinkTask extends SinkTask {
        private final Set<TopicPartition> paused = new HashSet<>();
        /** Connect delivers a whole batch again after a RetriableException. */
        private final Map<TopicPartition, Long> lastHandled = new HashMap<>();
        private ConnectSink.Task task;

        @Override
        public String version() {
            return VERSION;
        }

        @Override
        public void start(Map<String, String> config) {
            task = ConnectSink.awaitTask(config.get("name"), Integer.parseInt(config.get(TASK_NUMBER)));
        }

        @Override
        public void open(Collection<TopicPartition> partitions) {
            task.faults.onPartitionsAssigned(partitions);
        }

        @Override
        public void put(Collection<SinkRecord> records) {
            try {
                records.forEach(this::handle);
            } catch (FaultInjector.PoisonException e) {
                context.timeout(FaultInjector.RETRY_BACKOFF_MS);
                throw new RetriableException(e);
            }
            applyPauses();
        }

        private void handle(SinkRecord record) {
            var partition = new TopicPartition(record.topic(), record.kafkaPartition());
            if (record.kafkaOffset() > lastHandled.getOrDefault(partition, -1L)) {
                task.faults.handle(partition, record.kafkaOffset());
                lastHandled.put(partition, record.kafkaOffset());
            }
        }

        private void applyPauses() {
            for (var partition : context.assignment()) {
                if (task.toPause.contains(partition) && paused.add(partition)) {
                    context.pause(partition);
                } else if (!task.toPause.contains(partition) && paused.remove(partition)) {
                    context.resume(partition);
                }
            }
            task.faults.beforePoll(Set.copyOf(paused));
        }

        @Override
        public void close(Collection<TopicPartition> partitions) {
            lastHandled.keySet().removeAll(partitions);
            task.faults.onPartitionsRevoked(partitions);
        }

        @Override
        public void stop() {
            if (task != null) {
                task.faults.setAssigned(Set.of());
            }
        }
    }
}
