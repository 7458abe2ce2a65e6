/** Trying a flow, and the events that a source keeps. */
export const TRIAL = {
  'try.sample': ({ number }: { number: number }) => `Sample ${number}`,
  'try.job': ({ id }: { id: number }) => `Job ${id}`,
  'try.undefined': 'The payload is undefined.',
  'try.payloadGone': ({ id }: { id: number }) => `Job ${id} no longer has its payload.`,
  'try.keyIsKnown': ({ id }: { id: number }) => `The flow already has this key, as job ${id}. A key is delivered once.`,
  'try.keyRepeats': ({ place }: { place: string }) => `It has the same key as ${place}. A key is delivered once.`,
};
