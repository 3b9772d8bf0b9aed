import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A network between a device and a port on loopback, which can be made to fail. It counts the bytes that it carries. */
export async function faultyLink(url) {
  const pairs = new Set();
  const link = {
    bytes: 0,
    isDown: false,
    /** Ends every connection. */
    cut() {
      for (const { near } of pairs) near.destroy();
    },
    /** Present connections stay open but carry nothing: in both directions, or only back to the device. */
    swallow(which) {
      for (const pair of pairs) pair.swallows = which;
    },
    close() {
      server.close();
      link.cut();
    },
  };
  const server = createServer({ noDelay: true }, (near) => {
    if (link.isDown) return near.destroy();
    const far = connect({ port: Number(new URL(url).port), host: "127.0.0.1", noDelay: true });
    const pair = { near, swallows: "nothing" };
    pairs.add(pair);
    for (const [from, to, direction] of [
      [near, far, "records"],
      [far, near, "receipts"],
    ]) {
      from.on("error", () => {});
      from.on("close", () => pair.swallows !== "everything" && to.destroy());
      from.on("data", (data) => {
        link.bytes += data.length;
        if (![direction, "everything"].includes(pair.swallows)) to.write(data);
      });
    }
    near.on("close", () => pairs.delete(pair));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(link, { url: `mqtts://127.0.0.1:${server.address().port}` });
}
