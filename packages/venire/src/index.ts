/** All that `import ... from 'venire'` gives. Each name here is kept in every later release. */
import '@venire/polyfill';

export { InputError, UnavailableError } from '@venire/protocol';
export { joinCluster } from './agent.ts';
export { isBlocked } from './blocked.ts';
export type * from './types.ts';
export { InvalidCertificateError, verifyCertificate } from './verify.ts';
