import com.sun.tools.attach.VirtualMachine;
import javax.management.ObjectName;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Prints the pushes forwarded and dropped by the brokers whose process ids are given. */
public final class Counts {
    public static void main(String[] pids) throws Exception {
        long forwarded = 0;
        long dropped = 0;
        for (String pid : pids) {
            var broker = VirtualMachine.attach(pid);
            try (var connector = JMXConnectorFactory.connect(new JMXServiceURL(broker.startLocalManagementAgent()))) {
                var beans = connector.getMBeanServerConnection();
                var names = beans.queryNames(new ObjectName("rackpulse:type=Forwarder,*"), null);
                if (names.size() != 1) {
                    throw new IllegalStateException("process " + pid + " has the beans " + names);
                }
                ObjectName name = names.iterator().next();
                forwarded += (Long) beans.getAttribute(name, "Forwarded");
                dropped += (Long) beans.getAttribute(name, "Dropped");
            } finally {
                broker.detach();
            }
        }
        System.out.println(forwarded + " " + dropped);
    }
}
