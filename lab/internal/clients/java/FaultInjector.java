package lab;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** A consumer's record handler and rebalance listener. It applies the injected faults and tracks progress. */
final class FaultInjector implements ConsumerRebalanceListener {
    static final long RETRY_BACKOFF_MS = 500;

    static final class PoisonException extends RuntimeException {
        PoisonException() {
            super("poison record", null, false, false);
        }
    }

    static final class InjectedException extends RuntimeException {
        InjectedException(String message) {
            super(message);
        }
    }

    private final Set<TopicPartition> assigned = new HashSet<>();
    private Set<TopicPartition> paused = Set.of();
    private double handlerMillis;
    private double sleepMillis;
    private boolean hang;
    private TopicPartition poisonPartition;
    private long poisonOffset;
    private String failMessage;
    private boolean thrown;
    private boolean closing;
    private boolean blocked;
    private long consumed;
    private long failures;
    private String fatal = "";

    FaultInjector(double handlerMillis) {
        this.handlerMillis = handlerMillis;
    }

    synchronized void execute(Wire.Command command) {
        switch (command.op()) {
            case "set_handler_time" -> handlerMillis = command.millis();
            case "sleep_once" -> sleepMillis = command.millis();
            case "hang" -> hang = true;
            case "poison" -> {
                poisonPartition = command.partition().toKafka();
                poisonOffset = command.offset();
            }
            case "heal" -> {
                hang = false;
                sleepMillis = 0;
                poisonPartition = null;
                failMessage = null;
            }
            default -> throw command.unsupported();
        }
        notifyAll();
    }

    /** Makes the handler throw until it is healed. */
    synchronized void throwOnNextRecord(String message) {
        failMessage = message;
    }

    /** Reports whether throwOnNextRecord took effect since the last call, so that the client needs a restart. */
    synchronized boolean takeThrown() {
        boolean was = thrown;
        thrown = false;
        return was;
    }

    /** Runs on the polling thread before each poll. */
    void beforePoll(Consumer<?, ?> consumer) {
        beforePoll(consumer.paused());
    }

    synchronized void beforePoll(Set<TopicPartition> nowPaused) {
        paused = nowPaused;
        if (sleepMillis > 0) {
            blocked = true;
            long began = System.nanoTime();
            while (waitRemaining(began, sleepMillis)) { }
            sleepMillis = 0;
            blocked = false;
        }
    }

    void handle(ConsumerRecord<?, ?> record) {
        handle(new TopicPartition(record.topic(), record.partition()), record.offset());
    }

    /** Retries a poison record without returning, and gives up only when the consumer closes. */
    synchronized void handleWithRetries(TopicPartition partition, long offset) {
        while (true) {
            try {
                handle(partition, offset);
                return;
            } catch (PoisonException e) {
                if (closing) {
                    throw e;
                }
                waitRemaining(System.nanoTime(), RETRY_BACKOFF_MS);
            }
        }
    }

    synchronized void handle(TopicPartition partition, long offset) {
        while (hang && !closing) {
            blocked = true;
            waitRemaining(System.nanoTime(), TimeUnit.HOURS.toMillis(1));
        }
        blocked = false;
        if (failMessage != null) {
            failures++;
            thrown = true;
            throw new InjectedException(failMessage);
        }
        if (offset == poisonOffset && partition.equals(poisonPartition)) {
            failures++;
            throw new PoisonException();
        }
        long began = System.nanoTime();
        while (waitRemaining(began, handlerMillis)) { }
        consumed++;
    }

    /** Waits until the period ends or a command arrives. Returns false if the period is over or the consumer is closing. */
    private boolean waitRemaining(long beganNanos, double millis) {
        long left = beganNanos + (long) (millis * 1e6) - System.nanoTime();
        if (left <= 0 || closing) {
            return false;
        }
        try {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return true;
    }

    /** Ends every wait early, so that the consumer can finish its records and close. */
    synchronized void beginClose() {
        closing = true;
        notifyAll();
    }

    synchronized boolean closing() {
        return closing;
    }

    synchronized void fail(String reason) {
        fatal = reason;
    }

    synchronized Wire.State state() {
        List<Wire.Partition> assignment = Wire.Partition.of(assigned);
        return new Wire.State(assignment, Wire.Partition.of(paused), consumed, failures, blocked, 0, fatal);
    }

    synchronized void setAssigned(Collection<TopicPartition> partitions) {
        assigned.clear();
        assigned.addAll(partitions);
        notifyAll();
    }

    synchronized void awaitUnassigned() throws InterruptedException {
        while (!assigned.isEmpty()) {
            wait();
        }
    }

    @Override
    public synchronized void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        assigned.addAll(partitions);
    }

    @Override
    public synchronized void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        assigned.removeAll(partitions);
        notifyAll();
    }
}
