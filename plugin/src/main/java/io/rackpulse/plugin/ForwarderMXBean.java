package io.rackpulse.plugin;

/** The JMX bean {@code rackpulse:type=Forwarder,broker=ID}. Counts run from the plugin's start. */
public interface ForwarderMXBean {
    /** Returns how many pushes Rackpulse has accepted. */
    long getForwarded();

    /** Returns how many pushes were malformed, evicted from a full queue, refused or not answered in time. */
    long getDropped();

    /** Returns the size of the pushes that are waiting. */
    long getQueuedBytes();
}
