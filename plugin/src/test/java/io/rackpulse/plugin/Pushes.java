package io.rackpulse.plugin;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.network.ClientInformation;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.RequestContext;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.server.telemetry.ClientTelemetryPayload;
import org.apache.kafka.server.telemetry.ClientTelemetryReceiver;
import org.apache.kafka.shaded.io.opentelemetry.proto.metrics.v1.MetricsData;
import org.apache.kafka.shaded.io.opentelemetry.proto.metrics.v1.ResourceMetrics;

/** Makes and reads what clients push. */
final class Pushes {
    static final Uuid INSTANCE = new Uuid(7, 14);

    private Pushes() {}

    /** Returns a payload shaped as the Java client's, with a resource for each metric. */
    static MetricsData metrics(String group, int count) {
        var data = MetricsData.newBuilder();
        for (int i = 0; i < count; i++) {
            var resource = data.addResourceMetricsBuilder();
            resource.getResourceBuilder().addAttributesBuilder().setKey("group_id").getValueBuilder().setStringValue(group);
            resource.addScopeMetricsBuilder().addMetricsBuilder().setName("metric." + i)
                    .getGaugeBuilder().addDataPointsBuilder().setAsDouble(i);
        }
        return data.build();
    }

    static Map<String, String> attributes(ResourceMetrics metrics) {
        var attributes = new HashMap<String, String>();
        metrics.getResource().getAttributesList().forEach(a -> attributes.put(a.getKey(), a.getValue().getStringValue()));
        return attributes;
    }

    static void push(ClientTelemetryReceiver receiver, String clientId) throws UnknownHostException {
        push(receiver, clientId, metrics("billing", 1).toByteArray());
    }

    /** Calls the receiver as a broker does, for a client at 192.0.2.7. */
    static void push(ClientTelemetryReceiver receiver, String clientId, byte[] data) throws UnknownHostException {
        var context = new RequestContext(new RequestHeader(ApiKeys.PUSH_TELEMETRY, (short) 0, clientId, 1), "connection",
                InetAddress.getByAddress("named", new byte[] {(byte) 192, 0, 2, 7}), KafkaPrincipal.ANONYMOUS,
                new ListenerName("CLIENT"), SecurityProtocol.PLAINTEXT, ClientInformation.EMPTY, false);
        receiver.exportMetrics(context, new ClientTelemetryPayload() {
            @Override
            public Uuid clientInstanceId() {
                return INSTANCE;
            }

            @Override
            public boolean isTerminating() {
                return false;
            }

            @Override
            public String contentType() {
                return "OTLP";
            }

            @Override
            public ByteBuffer data() {
                return ByteBuffer.wrap(data);
            }
        });
    }
}
