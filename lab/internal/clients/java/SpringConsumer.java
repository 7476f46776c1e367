package lab;

import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.util.backoff.FixedBackOff;

/** A spring-kafka listener container with its defaults: no auto-commit, and a commit after each batch. */
final class SpringConsumer implements Client {
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final FaultInjector faults;
    private final KafkaMessageListenerContainer<byte[], byte[]> container;

    SpringConsumer(Wire.Command start) {
        faults = new FaultInjector(start.millis());
        var properties = new ContainerProperties(start.topics().toArray(String[]::new));
        properties.setMessageListener((MessageListener<byte[], byte[]>) faults::handle);
        properties.setConsumerRebalanceListener(faults);
        properties.setListenerTaskExecutor(pollingThread(start.client()));
        var factory = new DefaultKafkaConsumerFactory<>(
                start.consumerConfig(), new ByteArrayDeserializer(), new ByteArrayDeserializer());

        container = new KafkaMessageListenerContainer<>(factory, properties);
        container.setBeanName(start.client());
        // This is the only change from the defaults, which skip a record after ten attempts.
        container.setCommonErrorHandler(
                new DefaultErrorHandler(new FixedBackOff(FaultInjector.RETRY_BACKOFF_MS, FixedBackOff.UNLIMITED_ATTEMPTS)));
        container.setRecordInterceptor(new BeforeEachPoll());
        container.setApplicationEventPublisher(this::onEvent);
        container.start();
    }

    /** Signals the stop when the thread ends, because an evicted member's container may publish no stop event. */
    private SimpleAsyncTaskExecutor pollingThread(String name) {
        var executor = new SimpleAsyncTaskExecutor(name + "-");
        executor.setTaskDecorator(task -> () -> {
            try {
                task.run();
            } finally {
                stopped.countDown();
            }
        });
        return executor;
    }

    private final class BeforeEachPoll implements RecordInterceptor<byte[], byte[]> {
        @Override
        public void setupThreadState(Consumer<?, ?> consumer) {
            faults.beforePoll(consumer);
        }

        @Override
        public ConsumerRecord<byte[], byte[]> intercept(
                ConsumerRecord<byte[], byte[]> record, Consumer<byte[], byte[]> consumer) {
            return record;
        }
    }

    private void onEvent(Object event) {
        if (event instanceof ConsumerStoppedEvent stop && !faults.closing()) {
            faults.fail("the container stopped: " + stop.getReason());
        }
    }

    @Override
    public void execute(Wire.Command command) {
        switch (command.op()) {
            case "pause" -> container.pausePartition(command.partition().toKafka());
            case "resume" -> container.resumePartition(command.partition().toKafka());
            default -> faults.execute(command);
        }
    }

    @Override
    public Wire.State state() {
        return faults.state();
    }

    @Override
    public void close() throws InterruptedException {
        faults.beginClose();
        container.stop();
        stopped.await();
    }
}
