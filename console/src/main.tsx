import { QueryClientProvider, useQuery } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import type { Session } from './answers.ts';
import { SessionContext, call, queries } from './api.ts';
import { SignInPage } from './pages/sign-in.tsx';
import { usePreferences } from './preferences.ts';
import { useRoute } from './router.ts';
import { Shell } from './shell.tsx';
import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/parts.css';
import './styles/recovery.css';
import { View } from './views.tsx';

function App() {
  // Every phrase below is written again when the language changes.
  usePreferences();
  const { segments, query } = useRoute();
  const link = segments[0] === 'sign-in' ? query.link : undefined;
  const { data: session, isPending } = useQuery({
    queryKey: ['session'],
    queryFn: () => call<Session>('GET', '/session').catch(() => null),
    staleTime: Infinity,
  });
  if (isPending) return null;
  if (!session || link) return <SignInPage link={link} />;
  return (
    <SessionContext value={session}>
      <Shell>
        <View />
      </Shell>
    </SessionContext>
  );
}

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
