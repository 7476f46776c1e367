package io.rackpulse.plugin;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import org.apache.kafka.shaded.io.opentelemetry.proto.metrics.v1.MetricsData;

/** An OTLP route on loopback, which refuses any request that holds a client named "bad". */
final class FakeRackpulse implements AutoCloseable {
    enum Behavior { NORMAL, SILENT, ENDLESS_ANSWER }

    final AtomicInteger requests = new AtomicInteger();
    /** The attributes of each resource that was accepted. */
    final List<Map<String, String>> accepted = new CopyOnWriteArrayList<>();
    volatile Headers lastHeaders;
    volatile Behavior behavior = Behavior.NORMAL;

    private final HttpServer server;

    FakeRackpulse(int port) throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        server.createContext("/ingest/prod/v1/metrics", this::handle);
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    String url() {
        return "http://127.0.0.1:" + port() + "/ingest/prod";
    }

    List<String> clients() {
        return accepted.stream().map(attributes -> attributes.get("kafka.client.id")).collect(Collectors.toList());
    }

    private void handle(HttpExchange exchange) throws IOException {
        Behavior now = behavior;
        requests.incrementAndGet();
        if (now == Behavior.ENDLESS_ANSWER) {
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().flush();
        }
        if (now != Behavior.NORMAL) {
            return; // the exchange stays open
        }
        var resources = MetricsData.parseFrom(new GZIPInputStream(exchange.getRequestBody()))
                .getResourceMetricsList().stream().map(Pushes::attributes).collect(Collectors.toList());
        boolean bad = resources.stream().anyMatch(attributes -> attributes.get("kafka.client.id").equals("bad"));
        if (!bad) {
            lastHeaders = exchange.getRequestHeaders();
            accepted.addAll(resources);
        }
        exchange.sendResponseHeaders(bad ? 400 : 200, -1);
        exchange.close();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
