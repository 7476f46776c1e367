package io.rackpulse.plugin;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.common.record.CompressionType;
import org.apache.kafka.common.record.RecordBatch;
import org.apache.kafka.common.utils.BufferSupplier;

/**
 * Kafka 3.7 lets clients compress their pushes, and passes them to plugins still compressed, without naming the codec.
 * Later brokers decompress them, and lack the methods called here, so callers must expect a {@link LinkageError}.
 */
final class Decompression {
    /** Codecs by the first byte of their magic number. OTLP metrics begin with none of these. */
    private static final Map<Byte, String> CODECS =
            Map.of((byte) 0x28, "zstd", (byte) 0x04, "lz4", (byte) 0x1f, "gzip", (byte) 0x82, "snappy");

    private Decompression() {}

    /** Returns the decompressed payload, without changing the buffer's position. */
    static ByteBuffer ifNeeded(ByteBuffer payload) throws IOException {
        String codec = payload.hasRemaining() ? CODECS.get(payload.get(payload.position())) : null;
        if (codec == null) {
            return payload;
        }
        try (var in = CompressionType.forName(codec)
                .wrapForInput(payload.duplicate(), RecordBatch.CURRENT_MAGIC_VALUE, BufferSupplier.create())) {
            byte[] plain = in.readNBytes(Otlp.MAX_BYTES + 1);
            if (plain.length > Otlp.MAX_BYTES) {
                throw Otlp.tooLarge();
            }
            return ByteBuffer.wrap(plain);
        }
    }
}
