/** A cluster's folder on one machine. */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readJsonFile, readRoster } from '@venire/peer/home/files';
import { ledgerPath, ownerOf } from '@venire/peer/home/home';
import { openLedger } from '@venire/peer/ledger/database';
import { SqliteLedger } from '@venire/peer/ledger/sqlite-ledger';
import { InputError, type Member, type Roster } from '@venire/protocol';
import { z } from 'zod';
import { suggestion } from './config/explain.ts';
import { GATEWAY } from './gateway/config.ts';

export const FILES = {
  roster: 'roster.json',
  cluster: 'cluster.json',
  operator: 'operator.json',
  peers: 'peers',
  gateway: GATEWAY,
};

/** A process that `up` starts. */
export interface Service {
  name: string;
  home: string;
}

const clusterSchema = z.strictObject({ version: z.literal(1), guests: z.boolean() });

export class Cluster {
  readonly dir: string;

  /** `guests` says that no agent was configured, so the roster's agents stand in for any name. */
  constructor(
    dir: string,
    readonly roster: Roster,
    readonly guests: boolean,
  ) {
    this.dir = resolve(dir);
  }

  get auditors(): Member[] {
    return this.roster.members.filter(({ role }) => role === 'auditor');
  }

  get gateway(): Service | undefined {
    const home = join(this.dir, FILES.gateway);
    return existsSync(home) ? { name: GATEWAY, home } : undefined;
  }

  get services(): Service[] {
    const auditors = this.auditors.map((auditor) => ({ name: auditor.name, home: this.homeOf(auditor) }));
    return auditors.concat(this.gateway ?? []);
  }

  homeOf({ name }: { name: string }): string {
    return join(this.dir, FILES.peers, name);
  }

  peer(name: string): Member {
    const member = this.roster.named(name);
    if (member) return member;
    const names = this.roster.members.map((other) => other.name);
    throw new InputError(`The cluster in ${this.dir} has no peer "${name}".${suggestion(name, names)}`);
  }

  /** It works whether the peer runs or not. The caller closes it. */
  ledgerOf(member: Member): SqliteLedger {
    return new SqliteLedger(openLedger(ledgerPath(this.homeOf(member)), ownerOf(this.roster, member)));
  }

  /** The auditors' ledgers that open. The caller closes them. */
  auditorLedgers(except?: Member): { auditor: Member; ledger: SqliteLedger }[] {
    return this.auditors.flatMap((auditor) => {
      try {
        return auditor === except ? [] : { auditor, ledger: this.ledgerOf(auditor) };
      } catch (error) {
        if (error instanceof InputError) return [];
        throw error;
      }
    });
  }
}

export async function openCluster(dir: string): Promise<Cluster> {
  if (!existsSync(join(dir, FILES.roster))) {
    throw new InputError(
      `There is no cluster in ${dir}. Make one with "venire init", or name its folder with --cluster.`,
    );
  }
  const { guests } = readJsonFile(join(dir, FILES.cluster), clusterSchema);
  return new Cluster(dir, await readRoster(join(dir, FILES.roster)), guests);
}
