// I2C chips as their registers behave, for the emulated Arduino's bus.

/** `lightAt(seconds)` is what its infrared LED sees. */
export function max30102(nowS, lightAt, { swapped = false } = {}) {
  const registers = new Uint8Array(256);
  let fifo = [];
  let dueS = 0;
  const catchUp = () => {
    for (; dueS <= nowS(); dueS += 0.01) {
      if (registers[0x09] !== 3) continue;
      if (fifo.length > 31 * 6) {
        registers[0x05] = Math.min(31, registers[0x05] + 1);
        continue;
      }
      const counts = [0, 1].map((slot) => (registers[0x0c + slot] && slot === Number(!swapped) ? lightAt(dueS) : 0));
      // The top six bits of a sample mean nothing, and need not be zero.
      fifo.push(...counts.flatMap((count) => [0x40 | (count >> 16), (count >> 8) & 255, count & 255]));
      registers[0x04] = (registers[0x04] + 1) % 32;
    }
  };
  return {
    staysAt: 0x07,
    catchUp,
    read(register) {
      if (register !== 0x07) return register === 0xff ? 0x15 : registers[register];
      if (fifo.length % 6 === 1) registers.set([0, (registers[0x06] + 1) % 32], 0x05);
      return fifo.shift() ?? 0;
    },
    write(register, value) {
      registers[register] = value;
      if (register === 0x09 && value === 0x40) registers.fill(0);
      if (register === 0x06 || register === 0x09) fifo = [];
    },
  };
}

/** Lying flat, and shaken up and down by `shakeG`. */
export function adxl345(nowS, shakeG) {
  const bytes = Buffer.alloc(256);
  return {
    catchUp: () => bytes.writeInt16LE(Math.round(256 * (1 + shakeG * Math.sin(2 * Math.PI * 2 * nowS()))), 0x36),
    read: (register) => bytes[register],
    write() {},
  };
}
