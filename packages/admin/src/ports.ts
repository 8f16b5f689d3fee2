import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { LOOPBACK } from '@venire/config';
import { InputError } from '@venire/protocol';

export const ON_LOOPBACK = `/ip4/${LOOPBACK}/tcp/`;

/** This is below the range from which systems pick outgoing ports, so that a dial cannot take a stopped peer's port. */
const PICKED = { from: 20_000, to: 31_000 };

export function isPortFree(port: number, host = LOOPBACK): Promise<boolean> {
  return new Promise((answer) => {
    const server = createServer().once('error', () => answer(false));
    server.listen(port, host, () => server.close(() => answer(true)));
  });
}

/** The first of `count` free ports in a row: the one that was asked for, or else a random one. */
export async function choosePorts(count: number, asked?: number): Promise<number> {
  if (asked !== undefined && asked + count > 65_536) {
    throw new InputError(`firstPort is ${asked}, which leaves no room for ${count} ports. Lower it.`);
  }
  for (let tries = 0; tries < 100; tries++) {
    const first = asked ?? randomInt(PICKED.from, PICKED.to);
    const ports = Array.from({ length: count }, (_, index) => first + index);
    const free = await Promise.all(ports.map((port) => isPortFree(port)));
    const taken = ports.find((_, index) => !free[index]);
    if (taken === undefined) return first;
    if (asked !== undefined) throw new InputError(`Port ${taken} is in use. Free it, or change firstPort.`);
  }
  throw new InputError(`Found no ${count} free ports in a row. Set firstPort.`);
}
