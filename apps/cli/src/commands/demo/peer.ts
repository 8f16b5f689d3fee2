import { startCastMember } from '@venire/lab/demo/cast';
import { endpointSchema } from '@venire/models/endpoint';
import { openHome } from '@venire/peer';
import { serve } from '../cluster/node.ts';

export async function demoPeer(home: string, endpoint: string | undefined): Promise<void> {
  const model = endpoint === undefined ? undefined : endpointSchema.parse(JSON.parse(endpoint));
  await serve(startCastMember(await openHome(home), model));
}
