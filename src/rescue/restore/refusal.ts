/** A restore was refused, and nothing has been changed. */
export class Refusal extends Error {
  constructor(
    /** With `OWN_WORK`, restoring beside the folder would work. */
    readonly code: 'OWN_WORK' | 'OTHER_HISTORY' | 'IN_THE_WAY',
    message: string,
  ) {
    super(message);
  }
}

export const ownWork = (folder: string, work: string): Refusal =>
  new Refusal('OWN_WORK', `${folder} has work of its own: ${work}`);
