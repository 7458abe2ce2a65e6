import { useEffect, useRef, useState } from 'react';
import type { Draft, DraftPreview } from '../../answers.ts';
import { post } from '../../api.ts';
import { preferences } from '../../preferences.ts';

/** Drafts outlive a look at another page. They may quote a customer, so they are not written to the browser's disk. */
const drafts = new Map<string, Draft>();

export function useDraft(name: string): [Draft, (draft: Draft) => void] {
  const [draft, setDraft] = useState(drafts.get(name) ?? {});
  return [
    draft,
    (next) => {
      drafts.set(name, next);
      setDraft(next);
    },
  ];
}

interface Answered {
  question?: string;
  data?: DraftPreview;
  error: Error | null;
}

/** One request at a time, and then the latest, so that typing never queues work at the server. */
export function usePreview(request: object | undefined) {
  const question = request && JSON.stringify([preferences.language, request]);
  const [answered, setAnswered] = useState<Answered>({ error: null });
  const isAsking = useRef(false);
  useEffect(() => {
    if (question === undefined || question === answered.question || isAsking.current) return;
    isAsking.current = true;
    void post<DraftPreview>('/workbench/preview', request)
      .then(
        (data): Answered => ({ question, data, error: null }),
        (error: Error): Answered => ({ question, error }),
      )
      .then((next) => {
        isAsking.current = false;
        setAnswered(next);
      });
  });
  if (question === undefined) return { data: undefined, error: null, isCurrent: true };
  return { data: answered.data, error: answered.error, isCurrent: question === answered.question };
}
