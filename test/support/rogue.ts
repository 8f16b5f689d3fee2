/** An agent's key and links with no core behind them, so that a test can send whatever bytes it likes. */
import { openMemberDir } from '@venire/node';
import { encodeMessage, readMessage, Signer, Verifier } from '@venire/protocol';
import { expect } from 'vitest';
import { Network } from '../../packages/node/src/network/network.ts';
import { eventually } from './cluster.ts';

export async function startRogue(dir) {
  const home = await openMemberDir(dir);
  const { roster } = home;
  const verifier = new Verifier(roster);
  const heard = [];
  const network = new Network(home, {
    frame: ({ bytes }) => heard.push(readMessage(verifier, bytes)),
    link() {},
    refused() {},
  });
  await network.start();

  async function send(name, message) {
    const { index } = roster.named(name);
    await eventually(() => expect(network.linked).toContain(index));
    network.send(index, [message instanceof Uint8Array ? message : encodeMessage(message)]);
  }
  const signer = new Signer(roster, home.self.index, home.secrets.identity);
  return { roster, signer, heard, send, stop: () => network.stop() };
}
