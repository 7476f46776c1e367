package io.rackpulse.plugin;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;

/** Posts to Rackpulse's OTLP route. Its error messages never include the token, or a URL that might hold a secret. */
final class Endpoint {
    private static final String ROUTE = "/v1/metrics";
    private static final Pattern PLAIN_URL = Pattern.compile("https?://[\\w.:\\[\\]-]+(/[\\w.~-]*)*");
    private static final Pattern TOKEN = Pattern.compile("[ -~]+");

    private final URI uri;
    private final String tokenFile;
    private final Duration timeout;
    private final HttpClient http;

    /** Takes a cluster's ingest URL, with or without the route, and a token file, which may be empty for none. */
    Endpoint(String url, String tokenFile, Duration timeout) {
        if (!PLAIN_URL.matcher(url).matches()) {
            throw new IllegalArgumentException(
                    "set " + RackpulseReporter.URL + " to a URL like http://rackpulse:8080/ingest/default");
        }
        String base = url.replaceFirst("/+$", "");
        uri = URI.create(base.endsWith(ROUTE) ? base : base + ROUTE);
        this.tokenFile = tokenFile;
        this.timeout = timeout;
        http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(timeout)
                .executor(Runnable::run) // no pool of threads
                .build();
    }

    /** Posts pushes as one request, follows no redirect, and returns the status within the timeout. */
    int post(List<byte[]> pushes, long droppedSoFar) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(uri)
                .timeout(timeout)
                .header("Content-Type", "application/x-protobuf")
                .header("Content-Encoding", "gzip")
                .header("Rackpulse-Dropped", Long.toString(droppedSoFar))
                .POST(HttpRequest.BodyPublishers.ofByteArray(gzip(pushes)));
        if (!tokenFile.isEmpty()) {
            request.header("Authorization", "Bearer " + readToken());
        }
        return exchange(request.build());
    }

    /** Applies the timeout to the whole response. HttpRequest's own timeout covers only the response headers. */
    private int exchange(HttpRequest request) throws IOException, InterruptedException {
        var answer = http.sendAsync(request, HttpResponse.BodyHandlers.discarding());
        try {
            return answer.get(timeout.toMillis(), TimeUnit.MILLISECONDS).statusCode();
        } catch (ExecutionException e) {
            throw new IOException(e.getCause());
        } catch (TimeoutException e) {
            throw new IOException("no answer in " + timeout.toMillis() + " ms", e);
        } finally {
            answer.cancel(true);
        }
    }

    /** Reads the file for every request, so that a token can be changed without restarting the broker. */
    private String readToken() throws IOException {
        String token;
        try {
            token = Files.readString(Path.of(tokenFile)).replace("\uFEFF", "").strip();
        } catch (IOException | InvalidPathException e) {
            // Omit the exception's message, which would reveal a token that was put in the setting by mistake.
            throw new IOException("cannot read " + RackpulseReporter.TOKEN_FILE + ": " + e.getClass().getSimpleName());
        }
        if (!TOKEN.matcher(token).matches()) {
            throw new IOException(RackpulseReporter.TOKEN_FILE + " must hold one line of ASCII");
        }
        return token;
    }

    private static byte[] gzip(List<byte[]> pushes) throws IOException {
        var body = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(body)) {
            for (byte[] push : pushes) {
                out.write(push);
            }
        }
        return body.toByteArray();
    }

    @Override
    public String toString() {
        return uri.toString();
    }
}
