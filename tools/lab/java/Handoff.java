import java.io.File;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/**
 * Two threads wake each other in turn; pinned to one CPU, they do nothing but switch.
 *
 * <pre>
 * Handoff SECONDS [READY_FILE]
 * </pre>
 */
public final class Handoff {
    private static final Thread[] THREADS = new Thread[2];
    private static volatile int turn;

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < 2; i++) {
            int self = i;
            THREADS[i] = new Thread(() -> play(self), "handoff-" + i);
            THREADS[i].setDaemon(true);
        }
        for (Thread thread : THREADS) {
            thread.start();
        }
        if (args.length > 1) {
            // Long enough for the loop to be compiled.
            Workload.sleep(500);
            new File(args[1]).createNewFile();
        }
        Workload.sleep((long) (Double.parseDouble(args[0]) * 1000));
    }

    private static void play(int self) {
        while (true) {
            while (turn != self) {
                LockSupport.park();
            }
            turn = 1 - self;
            LockSupport.unpark(THREADS[1 - self]);
        }
    }
}
