package lab;

import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.TopicPartition;

/** A job that reads a KafkaSource and commits at each checkpoint. A poison record restarts it from the last one. */
final class FlinkJob implements Client {
    private static final Duration CHECKPOINT_EVERY = Duration.ofSeconds(10);
    private static final String CHECKPOINT_INTERVAL = CheckpointingOptions.CHECKPOINTING_INTERVAL.key();
    private static final Set<String> SOURCE_OPTIONS =
            Set.of("client.id.prefix", "partition.discovery.interval.ms", "register.consumer.metrics", "commit.offsets.on.checkpoint");
    /** Flink serializes a job's functions, so they find their faults here by client id. */
    private static final Map<String, FaultInjector> FAULTS = new ConcurrentHashMap<>();

    private final FaultInjector faults;
    private final MiniCluster cluster;
    private final JobID id;
    private final CompletableFuture<?> ended;

    FlinkJob(Wire.Command start, MiniCluster cluster) throws Exception {
        this.cluster = cluster;
        faults = new FaultInjector(start.millis());
        var settings = start.knownSettings(name ->
                name.equals(CHECKPOINT_INTERVAL) || SOURCE_OPTIONS.contains(name) || ConsumerConfig.configNames().contains(name));
        var config = new Configuration().set(CheckpointingOptions.CHECKPOINTING_INTERVAL, CHECKPOINT_EVERY);
        if (settings.containsKey(CHECKPOINT_INTERVAL)) {
            config.setString(CHECKPOINT_INTERVAL, settings.remove(CHECKPOINT_INTERVAL));
        }

        var environment = new StreamExecutionEnvironment(config).setParallelism(start.tasks());
        environment.fromSource(source(start, settings), WatermarkStrategy.noWatermarks(), "kafka").sinkTo(new DiscardingSink<>());
        FAULTS.put(start.client(), faults);
        id = cluster.submitJob(environment.getStreamGraph().getJobGraph()).get().getJobID();
        ended = cluster.requestJobResult(id).thenAccept(result -> {
            faults.setAssigned(Set.of());
            result.getSerializedThrowable().ifPresent(e -> faults.fail(Host.describe(e)));
        });
    }

    private static KafkaSource<Long> source(Wire.Command start, Map<String, String> settings) {
        var properties = new Properties();
        properties.putAll(start.properties());
        Object clientId = properties.remove("client.id");
        if (clientId != null) {
            properties.put("client.id.prefix", clientId);
        }
        properties.putAll(settings);
        return KafkaSource.<Long>builder()
                .setProperties(properties)
                .setTopics(start.topics())
                .setStartingOffsets(new FromCommits(start.client()))
                .setDeserializer(new Handler(start.client()))
                .build();
    }

    /** Starts at the group's commits, where Flink's default ignores them, and notes the job's partitions. */
    private record FromCommits(String client) implements OffsetsInitializer {
        @Override
        public Map<TopicPartition, Long> getPartitionOffsets(Collection<TopicPartition> partitions, PartitionOffsetsRetriever retriever) {
            FAULTS.get(client).onPartitionsAssigned(partitions);
            return OffsetsInitializer.committedOffsets(getAutoOffsetResetStrategy()).getPartitionOffsets(partitions, retriever);
        }

        @Override
        public OffsetResetStrategy getAutoOffsetResetStrategy() {
            return OffsetResetStrategy.EARLIEST;
        }
    }

    /** Runs on the task's thread, as a chained operator does, while another thread polls. */
    private record Handler(String client) implements KafkaRecordDeserializationSchema<Long> {
        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Long> out) {
            FAULTS.get(client).handle(record);
            out.collect(record.offset());
        }

        @Override
        public TypeInformation<Long> getProducedType() {
            return Types.LONG;
        }
    }

    @Override
    public void execute(Wire.Command command) {
        if (command.op().equals("sleep_once")) {
            throw command.unsupported();
        }
        faults.execute(command);
    }

    @Override
    public Wire.State state() {
        return faults.state();
    }

    /** Cancels the job, which commits nothing more. */
    @Override
    public void close() throws Exception {
        faults.beginClose();
        if (!ended.isDone()) {
            cluster.cancelJob(id).get();
        }
        ended.get();
    }
}
