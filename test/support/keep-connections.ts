/** A mock server never closes an idle connection, since a client on a busy machine may be about to reuse it. */
export const KEEP_CONNECTIONS = { keepAliveTimeout: 0 };
