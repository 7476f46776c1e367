package lab;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;

/** The host of Flink jobs: a mini cluster with one task manager. */
public final class FlinkHost {
    private static final int SLOTS = 64;

    public static void main(String[] args) throws Exception {
        var config = new Configuration();
        for (String address : new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host"}) {
            config.setString(address, "127.0.0.1");
        }
        var cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(config).withRandomPorts().setNumSlotsPerTaskManager(SLOTS).build());
        cluster.start();
        Host.run(command -> {
            if (command.op().equals("start_producer")) {
                throw command.unsupported();
            }
            return new FlinkJob(command, cluster);
        });
    }
}
