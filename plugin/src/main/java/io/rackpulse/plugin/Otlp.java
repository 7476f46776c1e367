package io.rackpulse.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * Edits OTLP metrics in protobuf's wire format. Protobuf merges a message that occurs twice, so appending a second
 * Resource adds attributes to the first, and two concatenated payloads form a valid payload.
 */
final class Otlp {
    /** The size limit of a push, including added attributes. These repeat for every metric, so a long client id adds up. */
    static final int MAX_BYTES = 1 << 20;

    private static final int VARINT = 0;
    private static final int FIXED64 = 1;
    private static final int DELIMITED = 2;
    private static final int FIXED32 = 5;

    private static final int RESOURCE_METRICS = 1; // in MetricsData
    private static final int RESOURCE = 1; // in ResourceMetrics
    private static final int ATTRIBUTES = 1; // in Resource
    private static final int KEY = 1; // in KeyValue
    private static final int VALUE = 2; // in KeyValue
    private static final int STRING_VALUE = 1; // in AnyValue

    private Otlp() {}

    /**
     * Returns a MetricsData with attributes added to each of its resources. The buffer is left as it was, since other
     * plugins read it too.
     *
     * @throws IllegalArgumentException if the payload is malformed or the result would exceed {@link #MAX_BYTES}
     */
    static byte[] withAttributes(ByteBuffer metricsData, Map<String, String> attributes) {
        byte[] resource = resource(attributes);
        var out = new ByteArrayOutputStream();
        for (ByteBuffer in = metricsData.duplicate(); in.hasRemaining(); ) {
            long tag = readVarint(in);
            ByteBuffer value = readValue(in, tag);
            if (tag != tag(RESOURCE_METRICS)) {
                continue;
            }
            int length = value.remaining() + resource.length;
            if (length > MAX_BYTES - out.size()) {
                throw tooLarge();
            }
            requireWholeFields(value.duplicate());
            byte[] original = new byte[value.remaining()];
            value.get(original);
            writeVarint(out, tag(RESOURCE_METRICS));
            writeVarint(out, length);
            out.writeBytes(original);
            out.writeBytes(resource);
        }
        return out.toByteArray();
    }

    /** Rejects a truncated field, which would otherwise absorb the bytes appended after it. */
    private static void requireWholeFields(ByteBuffer message) {
        while (message.hasRemaining()) {
            readValue(message, readVarint(message));
        }
    }

    private static byte[] resource(Map<String, String> attributes) {
        var resource = new ByteArrayOutputStream();
        attributes.forEach((key, value) -> {
            var pair = new ByteArrayOutputStream();
            pair.writeBytes(field(KEY, key.getBytes(UTF_8)));
            pair.writeBytes(field(VALUE, field(STRING_VALUE, value.getBytes(UTF_8))));
            resource.writeBytes(field(ATTRIBUTES, pair.toByteArray()));
        });
        return field(RESOURCE, resource.toByteArray());
    }

    private static byte[] field(int number, byte[] value) {
        var out = new ByteArrayOutputStream();
        writeVarint(out, tag(number));
        writeVarint(out, value.length);
        out.writeBytes(value);
        return out.toByteArray();
    }

    private static int tag(int number) {
        return number << 3 | DELIMITED;
    }

    /** Steps over a field's value, and returns its bytes unless it is a varint. */
    private static ByteBuffer readValue(ByteBuffer in, long tag) {
        switch ((int) tag & 7) {
            case VARINT:
                readVarint(in);
                return take(in, 0);
            case FIXED64:
                return take(in, Long.BYTES);
            case DELIMITED:
                return take(in, readVarint(in));
            case FIXED32:
                return take(in, Integer.BYTES);
            default:
                throw malformed();
        }
    }

    private static ByteBuffer take(ByteBuffer in, long length) {
        if (length < 0 || length > in.remaining()) {
            throw malformed();
        }
        ByteBuffer taken = in.slice().limit((int) length);
        in.position(in.position() + (int) length);
        return taken;
    }

    private static long readVarint(ByteBuffer in) {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE && in.hasRemaining(); shift += 7) {
            byte next = in.get();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw malformed();
    }

    private static void writeVarint(ByteArrayOutputStream out, int value) {
        int rest = value;
        for (; rest > 0x7f; rest >>>= 7) {
            out.write(rest | 0x80);
        }
        out.write(rest);
    }

    static IllegalArgumentException tooLarge() {
        return new IllegalArgumentException("over " + MAX_BYTES + " bytes; subscribe to fewer metrics");
    }

    private static IllegalArgumentException malformed() {
        return new IllegalArgumentException("not protobuf");
    }
}
