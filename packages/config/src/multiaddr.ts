/** Checks of the address that a peer announces, and of the one that it listens on. */
import { multiaddr } from '@multiformats/multiaddr';
import { InputError } from '@venire/protocol';

const FORM = /^\/(ip4|ip6|dns|dns4|dns6)\/([\w.:-]{1,253})\/tcp\/([1-9]\d{0,4})$/;

function partsOf(address: string): { kind: string; host: string; port: string } | undefined {
  try {
    const [, kind, host, port] = FORM.test(address) ? (FORM.exec(multiaddr(address).toString()) ?? []) : [];
    return kind && host && port ? { kind, host, port } : undefined;
  } catch {
    return undefined;
  }
}

export function addressFlaw(address: string): string | undefined {
  const host = partsOf(address)?.host;
  if (!host) return 'an address looks like /dns4/a1.example.org/tcp/4001 or /ip4/10.0.0.5/tcp/4001';
  return /^(0\.0\.0\.0|[0:]+)$/.test(host) ? `others cannot dial ${host}, so name this host` : undefined;
}

/** `option` is the flag that the error names. */
export function checkAddress(option: string, address: string): void {
  const flaw = addressFlaw(address);
  if (flaw) throw new InputError(`${option} is "${address}", but ${flaw}.`);
}

export const LISTENER_ADVICE = 'it takes an IP address and a port, such as /ip4/0.0.0.0/tcp/4001';

export const isListener = (listen: string): boolean => partsOf(listen)?.kind.startsWith('ip') ?? false;

export function checkListener(listen: string): void {
  if (!isListener(listen)) throw new InputError(`--listen is "${listen}", but ${LISTENER_ADVICE}.`);
}

/** A DNS name may lead to any of the host's interfaces. */
export function listenerFor(address: string): string {
  const parts = partsOf(address);
  if (!parts?.kind.startsWith('dns')) return address;
  const [loopback, any] = parts.kind === 'dns6' ? ['ip6/::1', 'ip6/::'] : ['ip4/127.0.0.1', 'ip4/0.0.0.0'];
  return `/${parts.host === 'localhost' ? loopback : any}/tcp/${parts.port}`;
}
