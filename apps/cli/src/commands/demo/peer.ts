import { startDemoPeer } from '@venire/demo';
import { endpointSchema } from '@venire/models';
import { openMemberDir } from '@venire/node';
import { serve } from '../cluster/node.ts';

export async function demoPeer(home: string, endpoint: string | undefined): Promise<void> {
  const model = endpoint === undefined ? undefined : endpointSchema.parse(JSON.parse(endpoint));
  await serve(startDemoPeer(await openMemberDir(home), model));
}
