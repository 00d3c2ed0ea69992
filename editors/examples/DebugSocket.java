import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;

/**
 * The two streams that a DAP library wants, over the Unix socket that debug/open names.
 *
 * <p>Those of java.nio.channels.Channels will not do on JDK 17. Both hold the channel's blockingLock, so while one
 * thread waits to read, no other can write.
 */
public final class DebugSocket implements Closeable {
    private final SocketChannel channel;

    public DebugSocket(String address) throws IOException {
        channel = SocketChannel.open(UnixDomainSocketAddress.of(address));
    }

    public InputStream input() {
        return new InputStream() {
            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                return channel.read(ByteBuffer.wrap(bytes, offset, length));
            }

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }
        };
    }

    public OutputStream output() {
        return new OutputStream() {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                ByteBuffer rest = ByteBuffer.wrap(bytes, offset, length);
                while (rest.hasRemaining()) {
                    channel.write(rest);
                }
            }

            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }
        };
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    /** Sends each line of the input as a message, while another thread prints what comes until the session ends. */
    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length != 1) {
            System.err.println("usage: DebugSocket.java ADDRESS");
            System.exit(2);
        }
        try (DebugSocket socket = new DebugSocket(args[0])) {
            Thread reader = new Thread(socket::print);
            reader.start();
            OutputStream output = socket.output();
            BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                int length = line.getBytes(StandardCharsets.UTF_8).length;
                output.write(("Content-Length: " + length + "\r\n\r\n" + line).getBytes(StandardCharsets.UTF_8));
            }
            socket.channel.shutdownOutput();
            reader.join();
        }
    }

    private void print() {
        try {
            input().transferTo(System.out);
        } catch (IOException failure) {
            System.err.println("the session has broken off: " + failure.getMessage());
        }
    }
}
