package io.rackpulse.plugin;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.MetricsReporter;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;
import org.apache.kafka.server.telemetry.ClientTelemetry;
import org.apache.kafka.server.telemetry.ClientTelemetryPayload;
import org.apache.kafka.server.telemetry.ClientTelemetryReceiver;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Forwards the metrics that clients push to a broker (KIP-714) to Rackpulse. No method throws, and none that a request
 * calls waits for the network: a wrong setting turns the plugin off, and a push that cannot be delivered is dropped.
 *
 * <p>Kafka 4.2 deprecates {@link ClientTelemetry}, but it is the only interface that 3.7 to 4.4 all have.
 */
public final class RackpulseReporter implements MetricsReporter, ClientTelemetry {
    static final String URL = "rackpulse.url";
    static final String TOKEN_FILE = "rackpulse.token.file";

    private static final Logger LOG = LoggerFactory.getLogger(RackpulseReporter.class);

    private final int queueBytes;
    private final Duration timeout;

    private Map<String, ?> settings = Map.of();
    private String brokerId = "";
    private Forwarder forwarder;

    /** Called by the broker. */
    public RackpulseReporter() {
        this(16 << 20, Duration.ofSeconds(5));
    }

    RackpulseReporter(int queueBytes, Duration timeout) {
        this.queueBytes = queueBytes;
        this.timeout = timeout;
    }

    @Override
    public synchronized void configure(Map<String, ?> settings) {
        this.settings = settings;
        brokerId = setting("node.id").isEmpty() ? setting("broker.id") : setting("node.id");
    }

    /** Starts the forwarder. Controllers load reporters too, but only a broker asks for a receiver. */
    @Override
    public synchronized ClientTelemetryReceiver clientReceiver() {
        try {
            if (forwarder == null) {
                var endpoint = new Endpoint(setting(URL), setting(TOKEN_FILE), timeout);
                forwarder = Forwarder.start(endpoint, queueBytes, brokerId);
            }
            return receiver(forwarder, brokerId);
        } catch (RuntimeException | LinkageError e) {
            LOG.error("Client metrics will not reach Rackpulse: {}", e.toString());
            return (context, payload) -> { };
        }
    }

    private static ClientTelemetryReceiver receiver(Forwarder forwarder, String brokerId) {
        return (context, payload) -> {
            try {
                var metrics = Decompression.ifNeeded(payload.data());
                forwarder.offer(Otlp.withAttributes(metrics, identity(context, payload, brokerId)));
            } catch (IOException | RuntimeException | LinkageError e) {
                forwarder.drop(1, "a client's push was unusable: " + e);
            }
        };
    }

    /** Returns the attributes that identify the client, which does not include its own id in its metrics. */
    private static Map<String, String> identity(
            AuthorizableRequestContext context, ClientTelemetryPayload payload, String brokerId) {
        var attributes = new LinkedHashMap<String, String>();
        attributes.put("kafka.client.id", Objects.toString(context.clientId(), ""));
        attributes.put("kafka.client.address", context.clientAddress().getHostAddress().split("%")[0]); // no IPv6 scope
        attributes.put("kafka.client.instance.id", payload.clientInstanceId().toString());
        attributes.put("kafka.broker.id", brokerId);
        return attributes;
    }

    private String setting(String name) {
        return Objects.toString(settings.get(name), "").strip();
    }

    @Override
    public synchronized void close() {
        if (forwarder != null) {
            forwarder.close();
            forwarder = null;
        }
    }

    // The broker's own metrics are not used.

    @Override
    public void init(List<KafkaMetric> metrics) {}

    @Override
    public void metricChange(KafkaMetric metric) {}

    @Override
    public void metricRemoval(KafkaMetric metric) {}
}
