import java.util.concurrent.locks.LockSupport;

/** Naps 5,000 times a second, which makes 10,000 context switches on an idle CPU. */
public final class Napper {
    private static final long PERIOD_NS = 200_000;

    public static void main(String[] args) {
        while (true) {
            LockSupport.parkNanos(PERIOD_NS - Math.floorMod(System.nanoTime(), PERIOD_NS));
        }
    }
}
