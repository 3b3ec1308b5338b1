import java.io.File;
import java.io.IOException;

/**
 * Workload, beside threads whose names the kernel cuts short. Once the file "later" appears, one
 * more is born and another renames itself, and the file is deleted.
 */
public final class Names {
    private static final String[] NAMES = {
        "opensearch[vm][search][T#3]",
        "opensearch[vm][write][T#1]",
        "gr\u00f6\u00dfenbegrenzter-Arbeiter-1",
        "\u691c\u7d22-\ud83d\ude00-worker-thread-1",
        "GC Thread#0 of the application",
    };

    public static void main(String[] args) throws IOException {
        for (String name : NAMES) {
            start(name, () -> { });
        }
        start("before-it-was-renamed", () -> {
            File later = new File("later");
            while (!later.exists()) {
                Workload.sleep(20);
            }
            Thread.currentThread().setName("after-it-was-renamed");
            start("born-during-the-trace", later::delete);
        });
        Workload.main(args);
    }

    private static void start(String name, Runnable first) {
        Thread thread = new Thread(() -> {
            first.run();
            while (true) {
                Workload.sleep(100);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }
}
