import { QueryClientProvider, useQuery } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import type { Session } from './answers.ts';
import { SessionContext, isPassing, queries } from './api.ts';
import { askOrHangUp } from './data.ts';
import { SignInPage, WaitingPage } from './pages/sign-in.tsx';
import { usePreferences } from './preferences.ts';
import { LIVE_MS } from './reading.ts';
import { useRoute } from './router.ts';
import { Shell } from './shell.tsx';
import { ignoreRepeatedPresses } from './single-press.ts';
import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/parts.css';
import './styles/recovery.css';
import './styles/workbench.css';
import { View } from './views.tsx';

/** Only the server's own refusal means that there is no session. */
function unlessSignedOut(error: Error): null {
  if (isPassing(error)) throw error;
  return null;
}

function App() {
  // Every phrase below is written again when the language changes.
  usePreferences();
  const { segments, query } = useRoute();
  const link = segments[0] === 'sign-in' ? query.link : undefined;
  const { data: session, failureReason } = useQuery({
    queryKey: ['session'],
    queryFn: () => askOrHangUp<Session>('/session').catch(unlessSignedOut),
    staleTime: Infinity,
    retry: true,
    retryDelay: LIVE_MS,
  });
  if (session === undefined) return <WaitingPage error={failureReason} />;
  if (!session || link) return <SignInPage link={link} />;
  return (
    <SessionContext value={session}>
      <Shell>
        <View />
      </Shell>
    </SessionContext>
  );
}

ignoreRepeatedPresses();
createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
