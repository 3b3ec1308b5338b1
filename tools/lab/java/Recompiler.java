import java.net.URL;
import java.net.URLClassLoader;

/**
 * Keeps the compilers busy at little cost to its own thread: each step loads a fresh copy of a
 * method that is expensive to compile, and calls it just often enough to have it queued. Works best
 * with low compile thresholds.
 */
final class Recompiler implements Workload.Step {
    private final URL[] path = {Recompiler.class.getProtectionDomain().getCodeSource().getLocation()};

    /** Public, since its copies are in other loaders. */
    public static final class Hot implements Runnable {
        private final long[] cells = new long[8];

        @Override
        public void run() {
            wide(1);
            wide(2);
            wide(3);
            wide(4);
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
            for (int i = 0; i < 300; i++) {
                hot.run();
            }
            Workload.sink = hot;
        }
        Workload.sleep(5);
    }
}
