/** Where an HTTP server listens. */
export interface Address {
  host: string;
  port: number;
}

export const LOOPBACK = '127.0.0.1';

/** A port alone means loopback. */
export function addressOf(listen: string): Address | undefined {
  const [, named, bracketed, port] = /^(?:(?:([\w.-]+)|\[([\da-f:.]+)\])?:)?(\d{1,5})$/i.exec(listen) ?? [];
  if (port === undefined || Number(port) > 65_535) return undefined;
  return { host: named ?? bracketed ?? LOOPBACK, port: Number(port) };
}

export const writeAddress = ({ host, port }: Address): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;
