import { Option } from 'commander';

export const monitorOption = (): Option =>
  new Option('--monitor <host:port>', 'serve /livez, /readyz and /metrics there (default: VENIRE_MONITOR)');
