package lab;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Sends generated records on a schedule. One thread sends all records and executes all commands. */
final class LoadProducer implements Client {
    private static final List<String> FIELDS = List.of("customer", "warehouse", "quantity", "discount", "shipping_method");

    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final Random random = new Random(1);
    private final AtomicLong acknowledged = new AtomicLong();
    private final Wire.Load load;
    private final KafkaProducer<byte[], byte[]> producer;
    private volatile String fatal = "";

    private Future<?> schedule;
    private long unsent;
    private long sequence;
    private long inTransaction;
    private boolean holding;

    LoadProducer(Wire.Command start) {
        load = start.load();
        unsent = load.count() > 0 ? load.count() : Long.MAX_VALUE;
        producer = new KafkaProducer<>(start.properties(), new ByteArraySerializer(), new ByteArraySerializer());
        if (load.transaction() > 0) {
            producer.initTransactions();
        }
        thread.execute(() -> {
            if (load.rate() == 0 && load.count() > 0) {
                sendScheduled(unsent);
            } else {
                setRate(load.rate());
            }
        });
    }

    private void setRate(double rate) {
        if (schedule != null) {
            schedule.cancel(false);
        }
        if (rate > 0) {
            scheduleBurst(System.nanoTime(), (long) (1e9 * load.burst() / rate));
        } else {
            producer.flush();
        }
    }

    // Each burst schedules the next. With scheduleAtFixedRate, overdue bursts would keep
    // commands waiting in the queue.
    private void scheduleBurst(long dueNanos, long periodNanos) {
        schedule = thread.schedule(() -> {
            double periods = load.random() ? random.nextExponential() : 1;
            scheduleBurst(dueNanos + (long) (periods * periodNanos), periodNanos);
            sendScheduled(load.burst());
        }, dueNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    private void sendScheduled(long wanted) {
        try {
            long count = Math.min(wanted, unsent);
            unsent -= count;
            send(count);
            if (unsent == 0) {
                setRate(0);
                commitUnlessHeld();
            }
        } catch (Exception e) {
            fatal = Host.describe(e);
            setRate(0);
        }
    }

    private void send(long count) throws Exception {
        for (long i = 0; i < count; i++) {
            if (load.transaction() > 0 && inTransaction++ == 0) {
                producer.beginTransaction();
            }
            var delivery = producer.send(nextRecord(), this::onDelivery);
            if (load.sync()) {
                delivery.get();
            }
            if (inTransaction >= load.transaction()) {
                commitUnlessHeld();
            }
        }
    }

    private ProducerRecord<byte[], byte[]> nextRecord() {
        long n = sequence++;
        var partitions = load.partitions();
        Integer partition = partitions.isEmpty() ? null : partitions.get((int) (n % partitions.size()));
        byte[] key = load.keys() == 0 ? null : ascii("key-" + n % load.keys());
        String value = load.json() ? jsonFields() : randomHex();
        return new ProducerRecord<>(load.topic(), partition, key, ascii(value.substring(0, load.recordBytes())));
    }

    private String randomHex() {
        byte[] noise = new byte[load.recordBytes() / 2 + 1];
        random.nextBytes(noise);
        return HexFormat.of().formatHex(noise);
    }

    private String jsonFields() {
        var text = new StringBuilder("{");
        for (int i = 0; text.length() < load.recordBytes(); i++) {
            text.append('"').append(FIELDS.get(i % FIELDS.size())).append(i).append("\":").append(random.nextInt(1000)).append(',');
        }
        return text.toString();
    }

    private static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }

    private void onDelivery(RecordMetadata metadata, Exception error) {
        if (error == null) {
            acknowledged.incrementAndGet();
        } else {
            fatal = Host.describe(error);
        }
    }

    private void commitUnlessHeld() {
        if (!holding) {
            commit();
        }
    }

    private void commit() {
        if (inTransaction > 0) {
            producer.commitTransaction();
        }
        inTransaction = 0;
        holding = false;
    }

    private void abort() {
        if (inTransaction > 0) {
            producer.flush(); // an abort fails the records that are still unsent
            producer.abortTransaction();
        }
        inTransaction = 0;
        holding = false;
    }

    @Override
    public void execute(Wire.Command command) throws Exception {
        if (command.op().endsWith("_transaction") && load.transaction() == 0) {
            throw command.unsupported();
        }
        Callable<String> task = () -> {
            switch (command.op()) {
                case "set_rate" -> setRate(command.rate());
                case "send" -> {
                    send(command.count());
                    producer.flush();
                    commitUnlessHeld();
                }
                case "hold_transaction" -> holding = true;
                case "commit_transaction" -> commit();
                case "abort_transaction" -> abort();
                default -> throw command.unsupported();
            }
            return fatal;
        };
        String failure = thread.submit(task).get();
        if (!failure.isEmpty()) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public Wire.State state() {
        return new Wire.State(List.of(), List.of(), 0, 0, false, acknowledged.get(), fatal);
    }

    @Override
    public void close() throws Exception {
        try (producer) {
            thread.submit(() -> {
                setRate(0);
                commitUnlessHeld();
            }).get();
        } finally {
            thread.shutdown();
        }
    }
}
