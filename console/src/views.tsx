import { DeadLettersPage } from './pages/dead-letters.tsx';
import { FlowPage } from './pages/flow.tsx';
import { GuardPage } from './pages/guard.tsx';
import { IncidentPage } from './pages/incident.tsx';
import { JobPage } from './pages/job.tsx';
import { LossesPage } from './pages/losses.tsx';
import { NotFound } from './pages/not-found.tsx';
import { OverviewPage } from './pages/overview.tsx';
import { ReconcilePage } from './pages/reconcile.tsx';
import { RecoverPage } from './pages/recover.tsx';
import { RelaysPage } from './pages/relays.tsx';
import { RunPage } from './pages/run.tsx';
import { SearchPage } from './pages/search.tsx';
import { InboxPage, WorkbenchPage } from './pages/workbench/index.tsx';
import { useRoute } from './router.ts';

export function View() {
  const [section, name, id] = useRoute().segments;
  if (section === undefined || section === 'sign-in') return <OverviewPage />;
  if (section === 'flows' && name) return <FlowPage flow={name} />;
  if (section === 'jobs' && name) return <JobPage id={name} />;
  if (section === 'inbox') return <InboxPage source={name} />;
  if (section === 'workbench') return <WorkbenchPage />;
  if (section === 'search') return <SearchPage />;
  if (section === 'dead') return <DeadLettersPage flow={name} />;
  if (section === 'reconcile') return id ? <RunPage id={id} /> : <ReconcilePage flow={name} />;
  if (section === 'recover') return id ? <IncidentPage id={id} /> : <RecoverPage flow={name} />;
  if (section === 'losses') return <LossesPage />;
  if (section === 'guard') return <GuardPage />;
  if (section === 'relays') return <RelaysPage />;
  return <NotFound />;
}
