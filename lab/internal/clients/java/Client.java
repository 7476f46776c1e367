package lab;

import java.util.List;

/** A consumer or producer that the host runs. Any thread may call it. */
interface Client {
    void execute(Wire.Command command) throws Exception;

    Wire.State state();

    void close() throws Exception;

    /** The parts that take commands and report on their own, under the client's id, a slash and their index. */
    default List<? extends Client> tasks() {
        return List.of();
    }
}
