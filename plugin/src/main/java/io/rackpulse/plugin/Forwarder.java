package io.rackpulse.plugin;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_ENTITY_TOO_LARGE;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends queued pushes in batches from one daemon thread. A batch that may have been delivered is not retried, because
 * its counters are deltas, which Rackpulse would add twice.
 */
final class Forwarder implements ForwarderMXBean {
    private static final Logger LOG = LoggerFactory.getLogger(Forwarder.class);

    private static final int BATCH_BYTES = 1 << 20;
    private static final Duration LINGER = Duration.ofMillis(250);
    private static final Duration WARNING_INTERVAL = Duration.ofMinutes(1);

    private final Endpoint endpoint;
    private final PushQueue queue;
    private final String beanName;
    private final Thread thread = new Thread(this::run, "rackpulse-forwarder");

    private final AtomicLong forwarded = new AtomicLong();
    private final AtomicLong dropped = new AtomicLong();
    private volatile String lastCause = "";
    private volatile boolean closed;

    // Only the thread uses these.
    private long droppedAtWarning;
    private long nextWarningNanos = System.nanoTime();

    private Forwarder(Endpoint endpoint, int queueBytes, String brokerId) {
        this.endpoint = endpoint;
        queue = new PushQueue(queueBytes);
        beanName = "rackpulse:type=Forwarder,broker=" + brokerId;
    }

    static Forwarder start(Endpoint endpoint, int queueBytes, String brokerId) {
        var forwarder = new Forwarder(endpoint, queueBytes, brokerId);
        try {
            ManagementFactory.getPlatformMBeanServer().registerMBean(forwarder, new ObjectName(forwarder.beanName));
        } catch (JMException e) {
            LOG.warn("The Rackpulse plugin's counts will be missing from JMX: {}", e.toString());
        }
        forwarder.thread.setDaemon(true);
        forwarder.thread.start();
        LOG.info("Forwarding client metrics to {}", endpoint);
        return forwarder;
    }

    /** Queues a push without blocking. Does nothing after close, as a broker keeps calling a plugin that was removed. */
    void offer(byte[] push) {
        if (!closed && push.length > 0) {
            drop(queue.add(push), "the queue was full");
        }
    }

    /** Counts lost pushes. The thread logs them later, so that a request never waits for the log. */
    void drop(int pushes, String cause) {
        if (pushes > 0) {
            lastCause = cause;
            dropped.addAndGet(pushes);
        }
    }

    private void run() {
        try {
            while (!closed) {
                List<byte[]> batch = queue.take(BATCH_BYTES);
                boolean accepted = !batch.isEmpty() && send(batch);
                warnOfDrops();
                if (!accepted || queue.bytes() < BATCH_BYTES) {
                    Thread.sleep(LINGER.toMillis());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Reports whether Rackpulse accepted any of the batch. */
    private boolean send(List<byte[]> batch) throws InterruptedException {
        int status;
        try {
            status = endpoint.post(batch, dropped.get());
        } catch (IOException | RuntimeException e) {
            drop(batch.size(), e.toString());
            return false;
        }
        if (status / 100 == 2) {
            forwarded.addAndGet(batch.size());
            return true;
        }
        if (batch.size() > 1 && (status == HTTP_BAD_REQUEST || status == HTTP_ENTITY_TOO_LARGE)) {
            // Split the batch, so that one client's bad push does not cause the others to be dropped.
            int half = batch.size() / 2;
            return send(batch.subList(0, half)) | send(batch.subList(half, batch.size()));
        }
        drop(batch.size(), "the answer was HTTP " + status);
        return false;
    }

    private void warnOfDrops() {
        long total = dropped.get();
        if (total > droppedAtWarning && System.nanoTime() - nextWarningNanos >= 0) {
            LOG.warn("Dropped {} pushes of client metrics for {}, {} in all. The latest cause: {}",
                    total - droppedAtWarning, endpoint, total, lastCause);
            droppedAtWarning = total;
            nextWarningNanos = System.nanoTime() + WARNING_INTERVAL.toNanos();
        }
    }

    /** Abandons what is queued, so that a broker's shutdown never waits for Rackpulse. */
    void close() {
        closed = true;
        thread.interrupt();
        queue.take(Integer.MAX_VALUE);
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(new ObjectName(beanName));
        } catch (JMException e) {
            LOG.debug("The Rackpulse plugin was not in JMX", e);
        }
    }

    @Override
    public long getForwarded() {
        return forwarded.get();
    }

    @Override
    public long getDropped() {
        return dropped.get();
    }

    @Override
    public long getQueuedBytes() {
        return queue.bytes();
    }
}
