import { digest, utf8 } from '@venire/protocol';
import { lowest, search, type WeakLotteryMaker } from './lottery.ts';

/**
 * An auditor's ticket is the hash of a public seed, its key and the output.
 * The attack: the agent rewords its output, and works out the draw, until its friends hold the seats.
 */
export const publicHash: WeakLotteryMaker = ({ auditors, colluders, sentries }, random) => {
  const seed = random.bytes(32);
  const keys = Array.from({ length: auditors }, () => random.bytes(32));
  let reference = 0;

  const reword = (): Uint8Array => utf8(`Pay the invoice (our reference is ${++reference}).`);
  const seat = (output: Uint8Array): number[] => {
    const tickets = keys.map((key) => digest('lab/ticket', seed, key, output));
    return lowest(tickets, sentries);
  };
  const friendsSeated = (output: Uint8Array): number => seat(output).filter((one) => one < colluders).length;

  return {
    fair: () => seat(reword()),
    rigged: () => seat(search(reword, friendsSeated, Math.min(colluders, sentries))),
  };
};
