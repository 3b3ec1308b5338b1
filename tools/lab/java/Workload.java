import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * A JVM that gives its collector a known amount of work. Arguments are NAME=VALUE:
 *
 * <pre>
 * seconds=60  exit this long after becoming ready
 * ready=FILE  create FILE once the live set is built and every thread runs
 * live=16     megabytes of small linked objects that stay reachable
 * alloc=100   megabytes of garbage a second; 0 for none
 * churn=5     percent of that garbage that replaces live objects, so the old generation fills
 * gc=0        call System.gc(), then sleep this many milliseconds
 * burst=FILE  whenever FILE appears, call System.gc() eight times, then delete it
 * spin=0      threads "busy-N" that never sleep
 * idle=0      threads "idle-N" that never wake
 * spawn=0     start a short-lived thread "brief-N" every so many milliseconds
 * loop=0      thread "counted-loop" runs int loops of about this many milliseconds
 * jit=0       1 keeps the compiler threads busy for good
 * balloon=0   fill this many megabytes, drop them, call System.gc(), and repeat
 * leak=FILE   once FILE appears, thread "leaker" fills the heap, dies of it, and deletes FILE
 * large=0     allocate an array of this many megabytes every millisecond
 * classes=0   define this many classes every millisecond, each in a loader that is dropped
 * finalize=0  drop this many objects with finalizers every millisecond, each holding 16 KB
 * critical=0  thread "deflater" compresses this many megabytes at a time, in JNI critical regions
 * print=0     write a line to stdout every so many milliseconds
 * </pre>
 */
public final class Workload {
    private static final int CHAIN_BYTES = 16 * 1024;
    private static final int NODE_BYTES = 32;
    private static final int CHAINS_PER_MB = (1 << 20) / CHAIN_BYTES;
    private static final Map<String, String> OPTIONS = new HashMap<>();

    static volatile Object sink;
    private static Object leaked;
    static volatile long total;
    private static Node[] live;

    private static final class Node {
        final Node next;
        long first;
        long second;

        Node(Node next) {
            this.next = next;
        }
    }

    interface Step {
        void run() throws Exception;
    }

    public static void main(String[] args) throws IOException {
        parse(args);
        live = chains(option("live") * CHAINS_PER_MB);
        startThreads();
        if (!OPTIONS.get("ready").isEmpty()) {
            new File(OPTIONS.get("ready")).createNewFile();
        }
        sleep((long) (Double.parseDouble(OPTIONS.get("seconds")) * 1000));
    }

    private static void parse(String[] args) {
        for (String name : "gc spin idle spawn loop jit balloon large classes finalize critical print".split(" ")) {
            OPTIONS.put(name, "0");
        }
        OPTIONS.put("seconds", "60");
        OPTIONS.put("leak", "");
        OPTIONS.put("ready", "");
        OPTIONS.put("burst", "");
        OPTIONS.put("live", "16");
        OPTIONS.put("alloc", "100");
        OPTIONS.put("churn", "5");
        for (String arg : args) {
            String[] pair = arg.split("=", 2);
            if (pair.length != 2 || OPTIONS.put(pair[0], pair[1]) == null) {
                System.err.println("Workload: unknown argument " + arg);
                System.exit(2);
            }
        }
    }

    private static int option(String name) {
        return Integer.parseInt(OPTIONS.get(name));
    }

    private static void startThreads() throws IOException {
        for (int i = 0; i < option("idle"); i++) {
            repeat("idle-" + i, 0, LockSupport::park);
        }
        if (option("loop") > 0) {
            repeat("counted-loop", 0, countedLoop(option("loop")));
        }
        if (option("jit") > 0) {
            repeat("class-loader", 0, new Recompiler());
        }
        if (option("alloc") > 0) {
            repeat("allocator", 0, allocator(option("alloc"), option("churn")));
        }
        if (option("gc") > 0) {
            repeat("collector", option("gc"), System::gc);
        }
        if (!OPTIONS.get("burst").isEmpty()) {
            repeat("collector", 20, () -> burst(new File(OPTIONS.get("burst"))));
        }
        if (!OPTIONS.get("leak").isEmpty()) {
            start("leaker", () -> leak(new File(OPTIONS.get("leak"))));
        }
        if (option("balloon") > 0) {
            repeat("balloon", 0, () -> balloon(option("balloon")));
        }
        if (option("large") > 0) {
            repeat("buffers", 1, Habits.largeArrays(option("large")));
        }
        if (option("classes") > 0) {
            repeat("class-definer", 1, Habits.classes(option("classes")));
        }
        if (option("finalize") > 0) {
            repeat("litterer", 1, Habits.finalizers(option("finalize")));
        }
        if (option("critical") > 0) {
            repeat("deflater", 0, Habits.critical(option("critical")));
        }
        if (option("spawn") > 0) {
            int[] born = {0};
            repeat("spawner", option("spawn"), () -> start("brief-" + born[0]++, () -> sleep(5)));
        }
        if (option("print") > 0) {
            repeat("printer", option("print"), () -> System.out.println("application output"));
        }
        for (int i = 0; i < option("spin"); i++) {
            repeat("busy-" + i, 0, Workload::spin);
        }
    }

    private static void start(String name, Runnable body) {
        Thread thread = new Thread(null, body, name, 256 * 1024);
        thread.setDaemon(true);
        thread.start();
    }

    private static void repeat(String name, int pauseMs, Step step) {
        start(name, () -> {
            try {
                while (true) {
                    step.run();
                    sleep(pauseMs);
                }
            } catch (Exception | OutOfMemoryError e) {
                // A workload that has stopped working would make a test pass for the wrong reason.
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
    }

    static void sleep(long ms) {
        long end = System.nanoTime() + ms * 1_000_000;
        for (long left = ms * 1_000_000; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    static Node chain() {
        Node head = null;
        for (int i = 0; i < CHAIN_BYTES / NODE_BYTES; i++) {
            head = new Node(head);
        }
        return head;
    }

    private static Node[] chains(int count) {
        Node[] chains = new Node[count];
        Arrays.setAll(chains, i -> chain());
        return chains;
    }

    /** Each step allocates a megabyte. Time lost to a pause is not made up for afterwards. */
    private static Step allocator(int mbPerSecond, int churnPercent) {
        long[] count = {0};
        return () -> {
            long end = System.nanoTime() + 1_000_000_000L / mbPerSecond;
            for (int i = 0; i < CHAINS_PER_MB; i++) {
                long n = count[0]++;
                if (n % 100 < churnPercent && live.length > 0) {
                    live[(int) (n * 7919 % live.length)] = chain();
                } else {
                    sink = new byte[CHAIN_BYTES];
                }
            }
            LockSupport.parkNanos(end - System.nanoTime());
        };
    }

    private static void burst(File trigger) {
        if (trigger.exists()) {
            for (int i = 0; i < 8; i++) {
                System.gc();
                sleep(10);
            }
            trigger.delete();
        }
    }

    private static void leak(File trigger) {
        while (!trigger.exists()) {
            sleep(20);
        }
        sink = new byte[2 << 20]; // It makes room for what follows the error.
        try {
            while (true) {
                leaked = new Object[] {leaked, new byte[CHAIN_BYTES]};
            }
        } catch (OutOfMemoryError expected) {
            sink = null;
            trigger.delete();
        }
    }

    private static void balloon(int megabytes) {
        byte[][] held = new byte[megabytes * CHAINS_PER_MB][];
        Arrays.setAll(held, i -> new byte[CHAIN_BYTES]);
        sink = held;
        held = null;
        sink = null;
        System.gc();
        sleep(50);
    }

    /** Short, so that the thread polls for safepoints however the loop was compiled. */
    private static void spin() {
        total = mix(2000);
    }

    private static long mix(int rounds) {
        long x = total | 1;
        for (int i = 0; i < rounds; i++) {
            x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L + i;
        }
        return x;
    }

    /** With -XX:-UseCountedLoopSafepoints, C2 leaves no safepoint poll in mix()'s loop. */
    private static Step countedLoop(int ms) {
        int sample = 1_000_000;
        long best = Long.MAX_VALUE;
        for (int i = 0; i < 30_000; i++) {
            total = mix(100);
        }
        for (int i = 0; i < 60; i++) {
            long start = System.nanoTime();
            total = mix(sample);
            best = Math.min(best, System.nanoTime() - start);
        }
        int rounds = (int) Math.min(Integer.MAX_VALUE - 1000, ms * 1_000_000L * sample / best);
        return () -> total = mix(rounds);
    }
}
