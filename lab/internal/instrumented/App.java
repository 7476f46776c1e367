import com.sun.net.httpserver.HttpServer;
import io.micrometer.core.instrument.binder.kafka.KafkaClientMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Standard consumers that stall on a record such as "sleep 12", and then print the time from the start of one poll to
 * the next. They also print each new maximum of that time, whatever its cause.
 *
 * <p>Arguments: brokers, topic, group, group protocol, rack, then a client id for each consumer.
 */
public final class App {
    public static void main(String[] args) throws IOException {
        Integer port = Integer.getInteger("micrometer.port");
        Consumer<KafkaConsumer<?, ?>> instrument = port == null ? consumer -> { } : Micrometer.serve(port);
        for (String id : List.of(args).subList(5, args.length)) {
            Map<String, Object> config = Map.of(
                    "bootstrap.servers", args[0], "group.id", args[2], "group.protocol", args[3], "client.rack", args[4],
                    "client.id", id);
            var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
            instrument.accept(consumer);
            consumer.subscribe(List.of(args[1]));
            new Thread(() -> run(id, consumer), id).start();
        }
    }

    private static void run(String id, KafkaConsumer<String, String> consumer) {
        try {
            for (double longest = 0; ; ) {
                long began = System.nanoTime();
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    if (record.value().startsWith("sleep ")) {
                        Thread.sleep(1000 * Long.parseLong(record.value().substring("sleep ".length())));
                        say(id, "stalled", secondsSince(began));
                    }
                }
                if (secondsSince(began) > longest) {
                    longest = secondsSince(began);
                    say(id, "peaked", longest);
                }
            }
        } catch (InterruptedException | RuntimeException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    private static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    private static void say(String id, String what, double seconds) {
        System.out.println(String.format(Locale.ROOT, "%s %s for %.3f s", id, what, seconds));
    }

    private static final class Micrometer {
        /** Serves a registry, and returns what binds a consumer to it. */
        static Consumer<KafkaConsumer<?, ?>> serve(int port) throws IOException {
            var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            var server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
            server.createContext("/metrics", exchange -> {
                try (exchange) {
                    byte[] body = registry.scrape().getBytes(StandardCharsets.UTF_8);
                    exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4");
                    exchange.sendResponseHeaders(200, body.length);
                    exchange.getResponseBody().write(body);
                }
            });
            server.start();
            return consumer -> new KafkaClientMetrics(consumer).bindTo(registry);
        }
    }
}
