package lab;

/** A consumer or producer that the host runs. Any thread may call it. */
interface Client {
    void execute(Wire.Command command) throws Exception;

    Wire.State state();

    void close() throws Exception;
}
