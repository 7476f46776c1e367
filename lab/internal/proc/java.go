package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Java returns a command for a JVM tuned to start fast and spend little CPU,
// at the price of peak throughput. args holds further JVM options, which
// override these, then the main class and its arguments.
func Java(ctx context.Context, heapMiB int, classpath []string, args ...string) *exec.Cmd {
	options := []string{
		"-Xms64m", fmt.Sprintf("-Xmx%dm", heapMiB), "-Xss512k",
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		"-XX:+ExitOnOutOfMemoryError",
		// Standard output carries results, so the JVM's own messages go to standard error.
		"-XX:+DisplayVMOutputToStderr", "-Xlog:disable",
		// The whole lab is on 127.x.
		"-Djava.net.preferIPv4Stack=true",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
		"-cp", strings.Join(classpath, string(os.PathListSeparator)),
	}
	return exec.CommandContext(ctx, "java", append(options, args...)...)
}
