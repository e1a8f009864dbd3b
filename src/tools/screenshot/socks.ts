// The browser's only way to the network: a SOCKS5 server that dials what `admit` has let through.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

/** Gives the addresses to try, or throws. */
export type Admit = (host: string, port: number) => Promise<string[]>;

export interface SocksServer {
  port: number;
  close(): void;
}

const VERSION = 5;
const CONNECT = 1;
/** Chrome sends every host as a name, an IP address too. */
const BY_NAME = 3;
const NO_LOGIN = Buffer.of(VERSION, 0);

const reply = (status: number): Buffer => Buffer.of(VERSION, status, 0, 1, 0, 0, 0, 0, 0, 0);

async function take(socket: Socket, length: number): Promise<Buffer> {
  for (;;) {
    const bytes: unknown = socket.read(length);
    if (Buffer.isBuffer(bytes)) return bytes;
    await once(socket, "readable");
  }
}

async function readTarget(client: Socket): Promise<{ host: string; port: number }> {
  const [, methodCount = 0] = await take(client, 2);
  await take(client, methodCount);
  client.write(NO_LOGIN);
  const [version, command, , form, length = 0] = await take(client, 5);
  if (version !== VERSION || command !== CONNECT || form !== BY_NAME) throw new Error("unknown");
  const target = await take(client, length + 2);
  return { host: target.toString("latin1", 0, length), port: target.readUInt16BE(length) };
}

export async function startSocksServer(admit: Admit): Promise<SocksServer> {
  const sockets = new Set<Socket>();

  function keep(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  }

  async function dial(addresses: string[], port: number): Promise<Socket> {
    const [host, ...others] = addresses;
    if (host === undefined || !server.listening) throw new Error("unreachable");
    const socket = keep(connect({ host, port }));
    return once(socket, "connect").then(
      () => socket,
      () => dial(others, port),
    );
  }

  async function serve(client: Socket): Promise<void> {
    const { host, port } = await readTarget(client);
    const target = await dial(await admit(host, port), port);
    client.write(reply(0));
    target.on("error", () => client.destroy());
    client.pipe(target).pipe(client);
  }

  const server = createServer((client) => {
    serve(keep(client)).catch(() => client.end(reply(1)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  return {
    port: typeof address === "object" && address ? address.port : 0,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
