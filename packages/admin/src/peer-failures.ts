/** A temporary cluster's logs are deleted with it, so the command's error must say why its peers ended. */
import { UnavailableError } from '@venire/protocol';

let firstFailure: string | undefined;

export function notePeerFailure(message: string): void {
  firstFailure ??= message;
}

/** Adds the cause to an error that says only that peers are missing. */
export function explainPeerFailure(error: unknown): void {
  if (!firstFailure || !(error instanceof UnavailableError) || error.message.includes(firstFailure)) return;
  // The advice to run `up` does not apply to a temporary cluster.
  error.message = `${error.message.replace(/ Start them with "venire up".*/, '')} ${firstFailure}`;
}
