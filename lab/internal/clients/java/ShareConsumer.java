package lab;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.internals.SubscriptionState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A share group's poll loop. By default, each poll acknowledges the records of the one before. */
final class ShareConsumer implements Client {
    private final FaultInjector faults;
    private final boolean explicit;
    private final KafkaShareConsumer<byte[], byte[]> consumer;
    private final SubscriptionState subscriptions;
    private final Thread thread;

    ShareConsumer(Wire.Command start) throws Exception {
        faults = new FaultInjector(start.millis());
        var config = start.consumerConfig();
        setOffsetReset(config, config.remove("auto.offset.reset").toString());
        explicit = "explicit".equals(config.get("share.acknowledgement.mode"));
        consumer = new KafkaShareConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        // A share consumer has no call or listener that gives its assignment.
        subscriptions = (SubscriptionState) field(field(consumer, "delegate"), "subscriptions");
        consumer.subscribe(start.topics());
        thread = new Thread(this::run, start.client());
        thread.start();
    }

    /** Where a share group starts is a setting of the group. */
    private static void setOffsetReset(Map<String, Object> config, String reset) throws Exception {
        var group = new ConfigResource(ConfigResource.Type.GROUP, config.get("group.id").toString());
        var change = new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", reset), AlterConfigOp.OpType.SET);
        try (var admin = Admin.create(Map.of("bootstrap.servers", config.get("bootstrap.servers"), "client.id", "lab-admin"))) {
            admin.incrementalAlterConfigs(Map.of(group, List.of(change))).all().get();
        }
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        var field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    private void run() {
        try (consumer) {
            while (!faults.closing()) {
                faults.beforePoll(Set.of());
                consumer.poll(PlainConsumer.POLL_TIMEOUT).forEach(this::handle);
            }
            consumer.commitSync(); // close would release the last records, not acknowledge them
        } catch (RuntimeException e) {
            faults.fail(Host.describe(e));
        }
    }

    private void handle(ConsumerRecord<byte[], byte[]> record) {
        if (!explicit) {
            faults.handleWithRetries(new TopicPartition(record.topic(), record.partition()), record.offset());
            return;
        }
        try {
            faults.handle(record);
            consumer.acknowledge(record);
        } catch (FaultInjector.PoisonException e) {
            consumer.acknowledge(record, AcknowledgeType.RELEASE);
        }
    }

    @Override
    public void execute(Wire.Command command) {
        faults.execute(command);
    }

    @Override
    public Wire.State state() {
        faults.setAssigned(subscriptions.assignedPartitions());
        return faults.state();
    }

    @Override
    public void close() throws InterruptedException {
        faults.beginClose();
        thread.join();
    }
}
