import java.io.File;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Prints the settings of each kafka-clients jar, a row each: version, name, role, type, default
 * and allowed values. The first argument is slf4j-api, which the jars need.
 */
public final class Definitions {
    public static void main(String[] args) throws Exception {
        URL logging = new File(args[0]).toURI().toURL();
        for (String jar : List.of(args).subList(1, args.length)) {
            URL[] path = {new File(jar).toURI().toURL(), logging};
            try (URLClassLoader loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
                Thread.currentThread().setContextClassLoader(loader);
                String version = new File(jar).getName().replaceAll("^kafka-clients-|\\.jar$", "");
                print(version, "P", loader.loadClass("org.apache.kafka.clients.producer.ProducerConfig"));
                print(version, "C", loader.loadClass("org.apache.kafka.clients.consumer.ConsumerConfig"));
            }
        }
    }

    private static void print(String version, String role, Class<?> config) throws Exception {
        Object definition = field(config, null, "CONFIG");
        Map<?, ?> keys = (Map<?, ?>) definition.getClass().getMethod("configKeys").invoke(definition);
        for (Object key : new TreeMap<>(keys).values()) {
            Class<?> type = key.getClass();
            Object validator = field(type, key, "validator");
            System.out.println(String.join("\t", version, text(field(type, key, "name")), role,
                text(field(type, key, "type")), text(field(type, key, "defaultValue")),
                validator == null ? "" : validator.toString()));
        }
    }

    private static Object field(Class<?> type, Object of, String name) throws Exception {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(of);
    }

    private static String text(Object value) {
        if (value instanceof List<?> list) {
            return String.join(",", list.stream().map(Definitions::text).toList());
        }
        if (value instanceof Class<?> type) {
            return type.getName();
        }
        // A bare Object marks a setting that has no default.
        return value == null || value.getClass() == Object.class ? "" : value.toString();
    }
}
