# Apache Kafka with Rackpulse's plugin. Build it from the repository's root.

FROM maven:3-eclipse-temurin-17 AS plugin
COPY plugin /plugin
RUN mvn --batch-mode --quiet --file /plugin -Dmaven.test.skip package

FROM apache/kafka:4.4.0
COPY --from=plugin /plugin/target/rackpulse-plugin.jar /opt/kafka/libs/
