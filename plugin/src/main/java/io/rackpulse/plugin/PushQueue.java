package io.rackpulse.plugin;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A queue of pushes, bounded in bytes. Safe for concurrent use; no method waits for space or for a push. */
final class PushQueue {
    private final Deque<byte[]> pushes = new ArrayDeque<>();
    private final int capacityBytes;
    private int bytes;

    PushQueue(int capacityBytes) {
        this.capacityBytes = capacityBytes;
    }

    /** Adds a push and returns how many were evicted. The oldest are evicted first, as the newest are more useful. */
    synchronized int add(byte[] push) {
        pushes.add(push);
        bytes += push.length;
        int evicted = 0;
        for (; bytes > capacityBytes; evicted++) {
            bytes -= pushes.remove().length;
        }
        return evicted;
    }

    /** Removes the oldest pushes that fit in maxBytes, and at least one unless the queue is empty. */
    synchronized List<byte[]> take(int maxBytes) {
        var batch = new ArrayList<byte[]>();
        int room = maxBytes;
        while (!pushes.isEmpty() && (batch.isEmpty() || pushes.element().length <= room)) {
            byte[] push = pushes.remove();
            bytes -= push.length;
            room -= push.length;
            batch.add(push);
        }
        return batch;
    }

    synchronized int bytes() {
        return bytes;
    }
}
