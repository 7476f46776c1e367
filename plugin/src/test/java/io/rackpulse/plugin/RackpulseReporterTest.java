package io.rackpulse.plugin;

import static io.rackpulse.plugin.Pushes.push;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rackpulse.plugin.FakeRackpulse.Behavior;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.common.record.CompressionType;
import org.apache.kafka.common.record.RecordBatch;
import org.apache.kafka.common.utils.ByteBufferOutputStream;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.server.telemetry.ClientTelemetryReceiver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class RackpulseReporterTest {
    private static final int QUEUE_BYTES = 64 << 10;
    private static final Duration NEVER = Duration.ofHours(1);
    private static final String BEAN = "rackpulse:type=Forwarder,broker=3";

    private final PrintStream stderr = System.err;
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private FakeRackpulse rackpulse;
    private RackpulseReporter reporter;

    @BeforeEach
    void setUp() throws IOException {
        System.setErr(new PrintStream(log, true, UTF_8));
        rackpulse = new FakeRackpulse(0);
    }

    @AfterEach
    void tearDown() {
        reporter.close();
        rackpulse.close();
        System.setErr(stderr);
    }

    @Test
    void addsTheClientsIdentity() throws Exception {
        push(start(rackpulse.url() + "/", "", NEVER), "billing-1");

        await(() -> count("Forwarded") == 1);
        assertEquals(List.of(Map.of(
                "group_id", "billing",
                "kafka.client.id", "billing-1",
                "kafka.client.address", "192.0.2.7",
                "kafka.client.instance.id", Pushes.INSTANCE.toString(),
                "kafka.broker.id", "3")), rackpulse.accepted);
        assertEquals("0", rackpulse.lastHeaders.getFirst("Rackpulse-Dropped"));
        assertFalse(rackpulse.lastHeaders.containsKey("Authorization"));
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
    void readsWhatKafka37LeavesCompressed(CompressionType codec) throws Exception {
        var receiver = start(rackpulse.url(), "", NEVER);
        push(receiver, "too-large", compress(codec, new byte[8 * Otlp.MAX_BYTES]));
        push(receiver, "billing-1", compress(codec, Pushes.metrics("billing", 1).toByteArray()));

        await(() -> count("Forwarded") + count("Dropped") == 2);
        assertEquals(List.of("billing-1"), rackpulse.clients());
    }

    @Test
    void countsDropsWhileRackpulseIsDownAndRecovers() throws Exception {
        int port = rackpulse.port();
        var receiver = start(rackpulse.url() + "/v1/metrics", "", NEVER);
        rackpulse.close();
        for (int lost = 1; lost <= 3; lost++) {
            push(receiver, "lost");
            long expected = lost;
            await(() -> count("Dropped") == expected);
        }

        rackpulse = new FakeRackpulse(port);
        push(receiver, "kept");

        await(() -> count("Forwarded") == 1);
        assertEquals(List.of("kept"), rackpulse.clients());
        assertEquals("3", rackpulse.lastHeaders.getFirst("Rackpulse-Dropped"));
        assertEquals(1, logged().lines().filter(line -> line.contains("Dropped")).count(), logged());
    }

    @Test
    void neverWaitsForASilentRackpulseAndStaysWithinItsBytes() throws Exception {
        rackpulse.behavior = Behavior.SILENT;
        var receiver = start(rackpulse.url(), "", NEVER);
        push(receiver, "in-flight");
        await(() -> rackpulse.requests.get() == 1);

        push(receiver, "queued");
        long pushBytes = count("QueuedBytes");
        for (int i = 1; i < 5000; i++) {
            push(receiver, "queued");
        }

        long fit = QUEUE_BYTES / pushBytes;
        assertEquals(fit * pushBytes, count("QueuedBytes"));
        assertEquals(5000 - fit, count("Dropped"));

        reporter.close();
        await(() -> Thread.getAllStackTraces().keySet().stream().noneMatch(t -> t.getName().equals("rackpulse-forwarder")));
        assertFalse(ManagementFactory.getPlatformMBeanServer().isRegistered(new ObjectName(BEAN)));
        push(receiver, "after-close");
    }

    @ParameterizedTest
    @EnumSource(names = {"SILENT", "ENDLESS_ANSWER"})
    void givesUpOnASlowAnswerAndRecovers(Behavior behavior) throws Exception {
        rackpulse.behavior = behavior;
        var receiver = start(rackpulse.url(), "", Duration.ofSeconds(1));
        push(receiver, "lost");
        await(() -> count("Dropped") == 1);

        rackpulse.behavior = Behavior.NORMAL;
        await(() -> {
            push(receiver, "kept"); // repeated, in case a busy machine misses the timeout
            return count("Forwarded") > 0;
        });
    }

    @Test
    void badPushesDoNotAffectOtherClients() throws Exception {
        var receiver = start(rackpulse.url(), "", NEVER);
        push(receiver, "garbled", new byte[] {0x0a, 5, 1});
        push(receiver, "no-data", null);
        for (String client : List.of("a", "b", "bad", "c", "d")) {
            push(receiver, client);
        }

        await(() -> count("Forwarded") + count("Dropped") == 7);
        assertEquals(List.of("a", "b", "c", "d"), rackpulse.clients());
        assertEquals(3, count("Dropped"));
    }

    @Test
    void followsTheTokenFileAndLogsNoneOfIt(@TempDir Path dir) throws Exception {
        Path file = Files.writeString(dir.resolve("token"), "s3cret\nsecond line");
        var receiver = start(rackpulse.url(), file.toString(), NEVER);
        push(receiver, "lost");
        await(() -> logged().contains("must hold one line"));
        assertFalse(logged().contains("s3cret"), logged());

        Files.writeString(file, "\uFEFF s3cret\r\n");
        push(receiver, "kept");
        await(() -> count("Forwarded") == 1);
        assertEquals("Bearer s3cret", rackpulse.lastHeaders.getFirst("Authorization"));
    }

    @Test
    void aTokenInPlaceOfItsPathIsNotLogged() throws Exception {
        push(start(rackpulse.url(), "s3cret", NEVER), "lost");

        await(() -> logged().contains("cannot read rackpulse.token.file"));
        assertFalse(logged().contains("s3cret"), logged());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "127.0.0.1:8080", "http://me:s3cret@127.0.0.1/ingest/prod", "http://127.0.0.1/?t=s3cret"})
    void aWrongUrlTurnsItOff(String url) throws Exception {
        push(start(url, "", NEVER), "ignored");

        assertTrue(logged().contains("set rackpulse.url"), logged());
        assertFalse(logged().contains("s3cret"), logged());
    }

    private ClientTelemetryReceiver start(String url, String tokenFile, Duration timeout) {
        reporter = new RackpulseReporter(QUEUE_BYTES, timeout);
        reporter.configure(Map.of("node.id", 3, "rackpulse.url", url, "rackpulse.token.file", tokenFile));
        return reporter.clientReceiver();
    }

    private static byte[] compress(CompressionType codec, byte[] plain) throws IOException {
        var compressed = new ByteBufferOutputStream(512);
        try (var out = codec.wrapForOutput(compressed, RecordBatch.CURRENT_MAGIC_VALUE)) {
            out.write(plain);
        }
        return Utils.toArray(compressed.buffer().flip());
    }

    private String logged() {
        return log.toString(UTF_8);
    }

    private static long count(String attribute) throws JMException {
        return (Long) ManagementFactory.getPlatformMBeanServer().getAttribute(new ObjectName(BEAN), attribute);
    }

    private static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(10);
        }
    }
}
