import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.Deflater;

/** The steps of a Workload that each make the JVM collect for a reason of its own. */
final class Habits {
    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    private static final class Finalized {
        final Object held;

        Finalized(Object held) {
            this.held = held;
        }

        /** The JVM ignores an empty finalizer. */
        @Override
        protected void finalize() {
            Workload.total++;
        }
    }

    /** G1 frees a dead array of primitives at the next pause, but one of objects only by marking. */
    static Workload.Step largeArrays(int megabytes) {
        return () -> Workload.sink = new Object[megabytes << 18];
    }

    static Workload.Step classes(int count) throws IOException {
        byte[] code;
        try (InputStream in = Habits.class.getResourceAsStream("Workload.class")) {
            code = new byte[in.available()];
            new DataInputStream(in).readFully(code);
        }
        return () -> {
            for (int i = 0; i < count; i++) {
                Workload.sink = new Loader().define(code);
            }
        };
    }

    /** Only reference processing finds what these hold, so that step does the copying. */
    static Workload.Step finalizers(int count) {
        return () -> {
            for (int i = 0; i < count; i++) {
                Workload.sink = new Finalized(Workload.chain());
            }
        };
    }

    /** zlib works on the arrays in place, inside a JNI critical region. */
    static Workload.Step critical(int megabytes) {
        byte[] input = new byte[megabytes << 20];
        byte[] output = Arrays.copyOf(input, input.length * 2);
        Deflater deflater = new Deflater();
        new Random(1).nextBytes(input);
        return () -> {
            deflater.reset();
            deflater.setInput(input);
            deflater.deflate(output);
        };
    }
}
