package io.rackpulse.plugin;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.shaded.io.opentelemetry.proto.metrics.v1.MetricsData;
import org.junit.jupiter.api.Test;

/** Checks the wire code against the protobuf library that Kafka carries. */
class OtlpTest {
    private static final Map<String, String> ADDED = Map.of("kafka.client.id", "żółć-" + "x".repeat(200));

    @Test
    void addsToEveryResourceAndKeepsTheRest() throws IOException {
        MetricsData original = Pushes.metrics("billing", 3);
        var buffer = ByteBuffer.wrap(original.toByteArray());

        var edited = MetricsData.parseFrom(Otlp.withAttributes(buffer, ADDED));

        assertEquals(3, edited.getResourceMetricsCount());
        for (int i = 0; i < 3; i++) {
            assertEquals(Map.of("group_id", "billing", "kafka.client.id", ADDED.get("kafka.client.id")),
                    Pushes.attributes(edited.getResourceMetrics(i)));
            assertEquals(original.getResourceMetrics(i).getScopeMetricsList(),
                    edited.getResourceMetrics(i).getScopeMetricsList());
        }
        assertEquals(0, buffer.position(), "other plugins read the same buffer");
    }

    @Test
    void readsOnlyBetweenPositionAndLimit() {
        byte[] payload = Pushes.metrics("billing", 2).toByteArray();
        var padded = ByteBuffer.allocateDirect(payload.length + 10);
        padded.position(5).put(payload).flip().position(5);

        assertArrayEquals(Otlp.withAttributes(ByteBuffer.wrap(payload), ADDED), Otlp.withAttributes(padded, ADDED));
    }

    @Test
    void refusesWhatIsNotProtobuf() {
        byte[][] payloads = {
            {0x0a}, // no length
            {0x0a, 5, 1}, // cut short
            {0x0a, -1, -1, -1, -1, -1, -1, -1, -1, -1, 1}, // a negative length
            {0x0a, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 1}, // an endless varint
            {0x0f}, // no such wire type
            {0x0a, 2, 0x12, 100}, // an inner field that would swallow the attributes
        };
        for (byte[] payload : payloads) {
            assertThrows(IllegalArgumentException.class, () -> Otlp.withAttributes(ByteBuffer.wrap(payload), ADDED));
        }
    }

    @Test
    void refusesToMultiplyALongClientId() {
        var payload = ByteBuffer.wrap(Pushes.metrics("billing", 1000).toByteArray());
        var longId = Map.of("kafka.client.id", "x".repeat(Short.MAX_VALUE));

        var refusal = assertThrows(IllegalArgumentException.class, () -> Otlp.withAttributes(payload, longId));
        assertTrue(refusal.getMessage().contains("subscribe to fewer metrics"), refusal.getMessage());
    }

    @Test
    void damagedPayloadsAreRefusedOrKeepTheirMeaning() throws IOException {
        var random = new Random(714);
        int compared = 0;
        for (int round = 0; round < 5000; round++) {
            byte[] payload = Pushes.metrics("billing", 2).toByteArray();
            payload[random.nextInt(payload.length)] = (byte) random.nextInt();
            byte[] edited;
            MetricsData before;
            try {
                edited = Otlp.withAttributes(ByteBuffer.wrap(payload), ADDED);
                before = MetricsData.parseFrom(payload);
            } catch (IllegalArgumentException | IOException refused) {
                continue;
            }
            var after = MetricsData.parseFrom(edited);
            assertEquals(before.getResourceMetricsCount(), after.getResourceMetricsCount());
            for (var resource : after.getResourceMetricsList()) {
                assertEquals(ADDED.get("kafka.client.id"), Pushes.attributes(resource).get("kafka.client.id"));
            }
            compared++;
        }
        assertTrue(compared > 1000, "only " + compared + " payloads were still protobuf");
    }
}
