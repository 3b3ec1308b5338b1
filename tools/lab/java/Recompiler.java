import java.net.URL;
import java.net.URLClassLoader;

/**
 * Keeps the compilers busy at little cost to its own thread: each step loads a fresh copy of a
 * method that is expensive to compile, and calls it just often enough to have it queued. It needs low
 * compile thresholds and forced inlining: a compiler stops at a safepoint between two methods.
 */
final class Recompiler implements Workload.Step {
    private final URL[] path = {Recompiler.class.getProtectionDomain().getCodeSource().getLocation()};
    private final Runnable[] kept = new Runnable[500];
    private int count;

    /** Public, since its copies are in other loaders. */
    public static final class Hot implements Runnable {
        private final long[] cells = new long[8];

        @Override
        public void run() {
            wider(1);
            wider(2);
            wider(3);
            wider(4);
        }

        private void wider(int seed) {
            wide((int) cells[0] & 15 | seed);
            wide((int) cells[1] & 15 | seed);
            wide((int) cells[2] & 15 | seed);
            wide((int) cells[3] & 15 | seed);
        }

        private void wide(int seed) {
            loop(seed);
            loop(seed * 3);
            loop(seed * 5);
            loop(seed * 7);
        }

        private void loop(int seed) {
            for (int i = 0; i < (seed & 3) + 2; i++) {
                cells[i] += cells[(i + seed) & 7] / (seed + i) ^ seed;
            }
        }
    }

    @Override
    public void run() throws Exception {
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Runnable hot = (Runnable) loader.loadClass(Hot.class.getName()).getConstructor().newInstance();
            for (int i = 0; i < 200; i++) {
                hot.run();
            }
            // An unloaded class would be dropped from the compilers' queue.
            kept[count++ % kept.length] = hot;
        }
    }
}
