import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;

/**
 * Loads a database server from four connections, and prints the time in ns and the number of
 * requests so far, twenty times a second.
 *
 * <pre>
 * SqlLoad JDBC_URL SECONDS
 * </pre>
 */
public final class SqlLoad {
    private static final int ROWS = 100_000;
    private static final LongAdder REQUESTS = new LongAdder();

    public static void main(String[] args) throws SQLException {
        try (Connection setup = DriverManager.getConnection(args[0])) {
            setup.createStatement().execute("create table item(id int primary key, name varchar) as"
                    + " select x, 'item ' || x from system_range(1, " + ROWS + ")");
            for (int i = 0; i < 4; i++) {
                Connection connection = DriverManager.getConnection(args[0]);
                Random random = new Random(i);
                Thread thread = new Thread(() -> query(connection, random));
                thread.setDaemon(true);
                thread.start();
            }
            for (int i = 0; i < Integer.parseInt(args[1]) * 20; i++) {
                Workload.sleep(50);
                System.out.println(System.nanoTime() + " " + REQUESTS.sum());
            }
        }
    }

    /** Nine reads of a hundred rows to each write. */
    private static void query(Connection connection, Random random) {
        try (PreparedStatement read = connection.prepareStatement(
                        "select id, name from item where id >= ? order by id limit 100");
                PreparedStatement write = connection.prepareStatement(
                        "update item set name = 'sold ' || id where id = ?")) {
            for (long n = 0; ; n++) {
                PreparedStatement statement = n % 10 == 0 ? write : read;
                statement.setInt(1, random.nextInt(ROWS) + 1);
                if (statement.execute()) {
                    try (ResultSet rows = statement.getResultSet()) {
                        while (rows.next()) {
                            Workload.sink = rows.getString(2);
                        }
                    }
                }
                REQUESTS.increment();
            }
        } catch (SQLException e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
