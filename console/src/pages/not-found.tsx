import { href } from '../router.ts';
import { Page } from '../ui/layout.tsx';
import { t } from '../words.ts';

export function NotFound() {
  return <Page title={t('console.notFound')} back={[t('console.overview'), href('/')]} />;
}
