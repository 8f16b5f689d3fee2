/** A module of its own, so that a peer loads the code that reads venire.yaml only when it needs it. */
export { syncOwnSettings } from '@venire/admin';
