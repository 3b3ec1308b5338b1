import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Arrays;
import javax.tools.ToolProvider;

/**
 * Rebuilder FILE JAVAC_ARGUMENT...: runs javac again and again in one JVM, as a build tool's daemon
 * does, and adds a line to FILE after each build.
 */
public final class Rebuilder {
    public static void main(String[] args) throws IOException {
        String[] arguments = Arrays.copyOfRange(args, 1, args.length);
        try (PrintStream progress = new PrintStream(new FileOutputStream(args[0], true), true)) {
            while (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) == 0) {
                progress.println("done");
            }
        }
        System.exit(1);
    }
}
