import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Reads lines of a role and key=value pairs, and prints for each whether the client starts with that config. */
public final class Starts {
    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] parts = line.split(" ", 2);
            Properties config = new Properties();
            config.load(new StringReader(parts[1].replace(' ', '\n')));
            try {
                if (parts[0].equals("producer")) {
                    new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
                } else {
                    new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
                }
                System.out.println("starts");
            } catch (KafkaException e) {
                System.out.println(e.getCause() == null ? e : e.getCause());
            }
        }
        // Closing each client would wait for a broker that never answers.
        Runtime.getRuntime().halt(0);
    }
}
