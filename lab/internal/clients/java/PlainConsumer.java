package lab;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A standard poll loop, under either group protocol or with partitions that it assigns to itself. */
final class PlainConsumer implements Client, ConsumerRebalanceListener {
    /** Only AUTO_COMMIT commits. */
    enum Mode { AUTO_COMMIT, NO_COMMIT, ASSIGN }

    static final Duration POLL_TIMEOUT = Duration.ofSeconds(1);

    private final Set<TopicPartition> toPause = ConcurrentHashMap.newKeySet();
    private final FaultInjector faults;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Thread thread;

    PlainConsumer(Wire.Command start, Mode mode) {
        faults = new FaultInjector(start.millis());
        var config = start.consumerConfig();
        if (mode != Mode.AUTO_COMMIT) {
            config.putIfAbsent("enable.auto.commit", "false");
        }
        consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        if (mode == Mode.ASSIGN) {
            assignAll(start.topics());
        } else {
            consumer.subscribe(start.topics(), this);
        }
        thread = new Thread(this::run, start.client());
        thread.start();
    }

    private void assignAll(List<String> topics) {
        var partitions = topics.stream()
                .flatMap(topic -> consumer.partitionsFor(topic).stream())
                .map(p -> new TopicPartition(p.topic(), p.partition()))
                .toList();
        consumer.assign(partitions);
        faults.onPartitionsAssigned(partitions);
    }

    private void run() {
        try (consumer) {
            while (!faults.closing()) {
                applyPauses();
                faults.beforePoll(consumer);
                if (!handle(consumer.poll(POLL_TIMEOUT))) {
                    Thread.sleep(FaultInjector.RETRY_BACKOFF_MS);
                }
            }
        } catch (RuntimeException | InterruptedException e) {
            faults.fail(Host.describe(e));
        }
    }

    /** Rewinds a partition whose record fails, and goes on to the others. */
    private boolean handle(ConsumerRecords<byte[], byte[]> records) {
        boolean allHandled = true;
        for (var partition : records.partitions()) {
            for (var record : records.records(partition)) {
                try {
                    faults.handle(record);
                } catch (FaultInjector.PoisonException e) {
                    consumer.seek(partition, record.offset());
                    allHandled = false;
                    break;
                }
            }
        }
        return allHandled;
    }

    private void applyPauses() {
        var paused = consumer.paused();
        var pause = consumer.assignment().stream().filter(p -> toPause.contains(p) && !paused.contains(p)).toList();
        var resume = paused.stream().filter(p -> !toPause.contains(p)).toList();
        if (!pause.isEmpty()) {
            consumer.pause(pause);
        }
        if (!resume.isEmpty()) {
            consumer.resume(resume);
        }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        applyPauses(); // a rebalance clears the pauses
        faults.onPartitionsAssigned(partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        faults.onPartitionsRevoked(partitions);
    }

    @Override
    public void execute(Wire.Command command) {
        switch (command.op()) {
            case "pause" -> toPause.add(command.partition().toKafka());
            case "resume" -> toPause.remove(command.partition().toKafka());
            default -> faults.execute(command);
        }
    }

    @Override
    public Wire.State state() {
        return faults.state();
    }

    @Override
    public void close() throws InterruptedException {
        faults.beginClose();
        thread.join();
    }
}
