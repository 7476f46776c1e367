package lab;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** The JSON lines that the Go package wire defines. */
final class Wire {
    private Wire() {}

    record Command(long seq, String op, String client, String kind, Map<String, Object> properties,
            List<String> topics, Load load, double millis, Partition partition, long offset, double rate,
            long count) {
        IllegalArgumentException unsupported() {
            return new IllegalArgumentException("this client cannot " + op);
        }
    }

    record Load(String topic, List<Integer> partitions, int keys, int recordBytes, double rate, int burst,
            boolean random, boolean json, long count, boolean sync, int transaction) {}

    record Partition(String topic, int partition) {
        static List<Partition> of(Collection<TopicPartition> partitions) {
            return partitions.stream().map(p -> new Partition(p.topic(), p.partition())).toList();
        }

        TopicPartition toKafka() {
            return new TopicPartition(topic, partition);
        }
    }

    record State(List<Partition> assigned, List<Partition> paused, long consumed, long failures,
            boolean blocked, long produced, String fatal) {}

    record Report(String client, State state) {}

    record Answer(long ack, String error) {}
}
