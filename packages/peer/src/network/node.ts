/** A libp2p node that admits only the roster. The limits replace defaults that lose links on a shared host. */
import '../polyfill.ts';
import { noise } from '@chainsafe/libp2p-noise';
import { yamux } from '@chainsafe/libp2p-yamux';
import { generateKeyPairFromSeed, publicKeyFromRaw } from '@libp2p/crypto/keys';
import { type GossipSub, gossipsub, StrictNoSign } from '@libp2p/gossipsub';
import { identify } from '@libp2p/identify';
import type { Libp2p, PeerId } from '@libp2p/interface';
import { peerIdFromPublicKey } from '@libp2p/peer-id';
import { tcp } from '@libp2p/tcp';
import type { Member, Roster } from '@venire/protocol';
import { createLibp2p } from 'libp2p';

const HANDSHAKE_MS = 60_000;

export type Node = Libp2p<{ pubsub: GossipSub }>;

export const peerIdOf = ({ key }: Member): PeerId => peerIdFromPublicKey(publicKeyFromRaw(key));

/** With the roster's id in them, peers of different clusters or epochs never form a link. */
export const linkProtocol = (roster: Roster): string => `/venire/1/${roster.id}`;
export const poolTopic = (roster: Roster): string => `venire/1/${roster.id}/pool`;

/** Room for a whole window of the largest proposals. Beyond it, the peer at the other end is frozen or flooding. */
export const backlogBytes = ({ policy }: Roster): number => policy.window * policy.maxBodyBytes + 8 * 2 ** 20;

export interface NodeOptions {
  roster: Roster;
  identity: Uint8Array;
  listen: string | null;
  memberOf(peer: string): Member | undefined;
  onStranger(): void;
}

export async function createNode({
  roster,
  identity,
  listen,
  memberOf,
  onStranger,
}: NodeOptions): Promise<Node> {
  const connections = 4 * roster.members.length + 64;
  const isStranger = (peer: PeerId): boolean => {
    const unknown = !memberOf(peer.toString());
    if (unknown) onStranger();
    return unknown;
  };

  return createLibp2p({
    start: false,
    privateKey: await generateKeyPairFromSeed('Ed25519', identity),
    addresses: { listen: listen ? [listen] : [] },
    transports: [tcp()],
    connectionEncrypters: [noise()],
    streamMuxers: [yamux()],
    connectionGater: {
      denyInboundEncryptedConnection: isStranger,
      denyOutboundEncryptedConnection: isStranger,
    },
    connectionManager: {
      maxConnections: connections,
      inboundConnectionThreshold: connections,
      maxIncomingPendingConnections: connections,
      dialTimeout: HANDSHAKE_MS,
      inboundUpgradeTimeout: HANDSHAKE_MS,
      inboundStreamProtocolNegotiationTimeout: HANDSHAKE_MS,
      outboundStreamProtocolNegotiationTimeout: HANDSHAKE_MS,
    },
    // Each link has a heartbeat of its own, on the stream that matters.
    connectionMonitor: { enabled: false },
    services: {
      identify: identify({ timeout: HANDSHAKE_MS }),
      pubsub: gossipsub({
        // What we gossip is signed already, and is checked before anyone is told of it.
        globalSignaturePolicy: StrictNoSign,
        asyncValidation: true,
        // No mesh: the publisher reaches every auditor in one hop, and their IHAVEs repair a cut link.
        floodPublish: true,
        ...{ D: 0, Dlo: 0, Dhi: 0, Dscore: 0, Dout: 0 },
        fallbackToFloodsub: false,
        allowedTopics: [poolTopic(roster)],
        allowPublishToZeroTopicPeers: true,
        ignoreDuplicatePublishError: true,
        maxInboundDataLength: backlogBytes(roster),
        maxOutboundBufferSize: backlogBytes(roster),
        // An agent's score lets it publish but never be sent anything, so it cannot listen in on other agents' outputs.
        scoreParams: {
          appSpecificScore: (peer) => (memberOf(peer)?.role === 'auditor' ? 0 : -100),
          appSpecificWeight: 1,
          IPColocationFactorWeight: 0,
          behaviourPenaltyWeight: 0,
        },
        scoreThresholds: { gossipThreshold: -10, publishThreshold: -50, graylistThreshold: -1000 },
      }),
    },
  });
}
