package lab;

import com.google.gson.Gson;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.connect.cli.ConnectDistributed;
import org.apache.kafka.connect.converters.ByteArrayConverter;
import org.apache.kafka.connect.runtime.distributed.DistributedConfig;

/** The host's one distributed worker, which is a Connect cluster of its own. */
final class ConnectWorker {
    private static final URI URL = URI.create(System.getProperty("lab.connect.url"));
    private static final Duration RETRY_LIMIT = Duration.ofMinutes(2);

    private static ConnectWorker running;

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Map<String, String> config;

    private ConnectWorker(Map<String, String> config) {
        this.config = Map.copyOf(config);
        new ConnectDistributed().startConnect(config);
    }

    /** Starts the worker unless it runs. A running worker must have the settings already. */
    static synchronized ConnectWorker get(String bootstrap, Map<String, String> settings) {
        if (running == null) {
            var config = baseConfig(bootstrap);
            config.putAll(settings);
            running = new ConnectWorker(config);
        }
        if (!running.config.entrySet().containsAll(settings.entrySet())) {
            throw new IllegalArgumentException("the host's worker already runs without " + settings);
        }
        return running;
    }

    static boolean isSetting(String name) {
        return name.startsWith("consumer.") && ConsumerConfig.configNames().contains(name.substring("consumer.".length()))
                || new DistributedConfig(baseConfig("127.0.0.1:1")).values().containsKey(name);
    }

    private static Map<String, String> baseConfig(String bootstrap) {
        String cluster = "connect-cluster-" + URL.getPort();
        var config = new HashMap<String, String>();
        config.put("bootstrap.servers", bootstrap);
        config.put("group.id", cluster);
        config.put("listeners", URL.toString());
        config.put("key.converter", ByteArrayConverter.class.getName());
        config.put("value.converter", ByteArrayConverter.class.getName());
        for (String store : new String[] {"config", "offset", "status"}) {
            config.put(store + ".storage.topic", cluster + "-" + store);
            config.put(store + ".storage.replication.factor", "-1");
        }
        // These three only save CPU.
        config.put("offset.storage.partitions", "1");
        config.put("status.storage.partitions", "1");
        config.put("plugin.discovery", "service_load");
        return config;
    }

    /** Calls the REST API, again for as long as the worker is starting or rebalancing. */
    void call(String method, String path, Map<String, String> body) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URL.resolve(path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body.isEmpty() ? "" : new Gson().toJson(body)))
                .build();
        var deadline = Instant.now().plus(RETRY_LIMIT);
        while (true) {
            var response = http.send(request, HttpResponse.BodyHandlers.ofString());
            int status = response.statusCode();
            if (status < 300) {
                return;
            }
            if (status != 409 && status < 500 || Instant.now().isAfter(deadline)) {
                throw new IOException(method + " " + path + ": " + status + " " + response.body());
            }
            Thread.sleep(FaultInjector.RETRY_BACKOFF_MS);
        }
    }
}
